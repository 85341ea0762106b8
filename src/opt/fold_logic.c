// Booleans and selects.
//
//     %n = OpSelect %int %c %1 %0
//     %r = OpINotEqual %bool %n %0      =>   %c
#include "opt/fold_rules.h"

// The comparison that gives the other answer, for a NaN too; OpNop for any other instruction.
static uint32_t opposite_comparison(uint32_t op) {
    static const uint16_t pairs[][2] = {
        {OpIEqual, OpINotEqual},
        {OpLogicalEqual, OpLogicalNotEqual},
        {OpULessThan, OpUGreaterThanEqual},
        {OpSLessThan, OpSGreaterThanEqual},
        {OpUGreaterThan, OpULessThanEqual},
        {OpSGreaterThan, OpSLessThanEqual},
        {OpFOrdEqual, OpFUnordNotEqual},
        {OpFOrdNotEqual, OpFUnordEqual},
        {OpFOrdLessThan, OpFUnordGreaterThanEqual},
        {OpFOrdGreaterThan, OpFUnordLessThanEqual},
        {OpFOrdLessThanEqual, OpFUnordGreaterThan},
        {OpFOrdGreaterThanEqual, OpFUnordLessThan},
    };
    for (uint32_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == op || pairs[i][1] == op) return pairs[i][pairs[i][0] == op];
    return OpNop;
}

static Inst *fold_not(Folder *folder, Inst *inst) {
    const Inst *a = inst->refs[0];
    if (a->op == OpLogicalNot) return fold_to(folder, inst, ir_ref(a, 0));
    const uint32_t opposite = opposite_comparison(a->op);
    if (opposite == OpNop || !can_absorb(inst, a)) return NULL;
    return fold_become(folder, inst, opposite, REFS(ir_ref(a, 0), ir_ref(a, 1)));
}

static Inst *fold_reduction(Folder *folder, Inst *inst) {
    const Inst *vector = inst->refs[0];
    Inst *scalar = splat_scalar(vector);
    if (scalar) return fold_to(folder, inst, scalar);
    if (vector->op != OpCompositeConstruct || vector->ref_count != 2 || type_lanes(vector->type) != 2) return NULL;
    const uint32_t op = inst->op == OpAny ? OpLogicalOr : OpLogicalAnd;
    return fold_become(folder, inst, op, REFS(ir_ref(vector, 0), ir_ref(vector, 1)));
}

static Inst *fold_and_or(Folder *folder, Inst *inst) {
    const bool decisive = inst->op == OpLogicalOr;
    for (uint32_t side = 0; side < 2; side++) {
        Inst *a = inst->refs[side], *b = inst->refs[!side];
        uint64_t bits = 0;
        if (splat_bits(b, &bits)) return fold_to(folder, inst, bits == decisive ? b : a);
        if (a == b) return fold_to(folder, inst, a);
        if (b->op == OpLogicalNot && ir_ref(b, 0) == a) return constant_splat(folder->module, inst->type, decisive);
        // a && (a && y) = a && y, and a && (a || y) = a
        if ((b->op == OpLogicalAnd || b->op == OpLogicalOr) && (ir_ref(b, 0) == a || ir_ref(b, 1) == a))
            return fold_to(folder, inst, b->op == inst->op ? b : a);
    }
    return NULL;
}

static Inst *fold_equivalence(Folder *folder, Inst *inst) {
    const bool equal = inst->op == OpLogicalEqual;
    Inst *x = NULL, *k = NULL;
    uint64_t bits = 0;
    if (inst->refs[0] == inst->refs[1]) return constant_splat(folder->module, inst->type, equal);
    if (!split_constant(inst, &x, &k) || !splat_bits(k, &bits)) return NULL;
    return bits == equal ? fold_to(folder, inst, x) : fold_become(folder, inst, OpLogicalNot, REFS(x));
}

Inst *fold_logical(Folder *folder, Inst *inst) {
    switch (inst->op) {
    case OpLogicalNot: return fold_not(folder, inst);
    case OpAny:
    case OpAll: return fold_reduction(folder, inst);
    case OpLogicalAnd:
    case OpLogicalOr: return fold_and_or(folder, inst);
    default: return fold_equivalence(folder, inst);
    }
}

// A constant condition that differs between lanes is a shuffle.
static Inst *select_lanes(Folder *folder, Inst *inst) {
    const uint32_t count = type_lanes(inst->type);
    uint32_t lanes[MAX_VECTOR_LANES];
    if (inst->type->op != OpTypeVector || count > MAX_VECTOR_LANES) return NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Inst *condition = constant_member(folder->module, inst->refs[0], i);
        uint64_t bits = 0;
        if (!condition || !constant_bits(condition, &bits)) return NULL;
        lanes[i] = bits ? i : count + i;
    }
    return fold_make(folder, OpVectorShuffle, inst->type, refs_from(inst, 1), (Literals){lanes, count});
}

static Inst *select_booleans(Folder *folder, Inst *inst) {
    Inst *condition = inst->refs[0], *a = inst->refs[1], *b = inst->refs[2];
    uint64_t a_bits = 0, b_bits = 0;
    const bool a_known = splat_bits(a, &a_bits), b_known = splat_bits(b, &b_bits);
    if (a == condition || (a_known && a_bits)) return fold_become(folder, inst, OpLogicalOr, REFS(condition, b));
    if (b == condition || (b_known && !b_bits)) return fold_become(folder, inst, OpLogicalAnd, REFS(condition, a));
    return a_known && b_known ? fold_become(folder, inst, OpLogicalNot, REFS(condition)) : NULL;
}

Inst *fold_select(Folder *folder, Inst *inst) {
    Inst *condition = inst->refs[0], *a = inst->refs[1], *b = inst->refs[2];
    uint64_t bits = 0;
    if (a == b || b->op == OpUndef || condition->op == OpUndef) return fold_to(folder, inst, a);
    if (a->op == OpUndef) return fold_to(folder, inst, b);
    if (is_constant(condition))
        return splat_bits(condition, &bits) ? fold_to(folder, inst, bits ? a : b) : select_lanes(folder, inst);
    if (condition->op == OpLogicalNot) return fold_become(folder, inst, OpSelect, REFS(ir_ref(condition, 0), b, a));
    if (a->op == OpSelect && ir_ref(a, 0) == condition)
        return fold_become(folder, inst, OpSelect, REFS(condition, ir_ref(a, 1), b));
    if (b->op == OpSelect && ir_ref(b, 0) == condition)
        return fold_become(folder, inst, OpSelect, REFS(condition, a, ir_ref(b, 2)));
    // From SPIR-V 1.4 on, one condition can serve every lane.
    if (folder->module->version >= SPIRV_VERSION(1, 4) && splat_scalar(condition))
        return fold_become(folder, inst, OpSelect, REFS(splat_scalar(condition), a, b));
    return condition->type == inst->type ? select_booleans(folder, inst) : NULL;
}

// f(c ? j : k) = c ? f(j) : f(k), when all but c are constants.
Inst *fold_over_select(Folder *folder, Inst *inst) {
    const uint32_t position = inst->refs[0]->op == OpSelect ? 0 : inst->ref_count - 1U;
    const Inst *select = inst->refs[position];
    if (inst->ref_count > MAX_OPERANDS || !op_has(inst->op, TRAIT_LANEWISE)) return NULL;
    if (!is_constant(ir_ref(select, 1)) || !is_constant(ir_ref(select, 2))) return NULL;
    if (type_lanes(select->type) != type_lanes(inst->type)) return NULL;
    Inst *operands[MAX_OPERANDS], *arms[2];
    memcpy(operands, inst->refs, inst->ref_count * sizeof(Inst *));
    for (uint32_t i = 0; i < 2; i++) {
        operands[position] = ir_ref(select, 1 + i);
        arms[i] = fold_evaluate(folder->module, inst, operands);
    }
    return fold_make(folder, OpSelect, inst->type, REFS(ir_ref(select, 0), arms[0], arms[1]), NO_LITERALS);
}

// clamp(x, 1, 2) > 0.5: what holds at both bounds holds between them.
Inst *fold_float_comparison(Folder *folder, Inst *inst) {
    Inst *clamp = NULL, *constant = NULL;
    if (inst->flags & FLAG_EXACT || !split_constant(inst, &clamp, &constant) || !absorbs(inst, clamp, OpGlslFClamp))
        return NULL;
    Inst *answers[2];
    for (uint32_t i = 0; i < 2; i++) {
        Inst *operands[] = {constant, constant};
        operands[inst->refs[0] == constant] = ir_ref(clamp, 1 + i);
        if (!is_constant(ir_ref(clamp, 1 + i))) return NULL;
        answers[i] = fold_evaluate(folder->module, inst, operands);
    }
    return answers[0] == answers[1] ? answers[0] : NULL;
}
