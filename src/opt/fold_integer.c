// Integer arithmetic, bit operations, comparisons and conversions. Operands may differ from the result in signedness.
//
//     %a = OpShiftRightLogical %uint %x %24
//     %b = OpBitwiseAnd %uint %a %255            =>   %a
#include "opt/fold_rules.h"

static uint32_t width_of(const Inst *value) { return type_width(type_scalar(value->type)); }
static bool is_integer(const Inst *value) { return type_scalar(value->type)->op == OpTypeInt; }

// An operation that takes either signedness needs no bitcast from the other. Relaxed values extend by their sign.
static bool drop_sign_casts(Inst *inst) {
    bool dropped = false;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *cast = inst->refs[i];
        if (cast->op != OpBitcast) continue;
        Inst *source = ir_ref(cast, 0);
        if ((inst->flags | cast->flags | source->flags) & (FLAG_RELAXED | FLAG_NON_UNIFORM)) continue;
        if (!is_integer(source) || width_of(source) != width_of(cast)) continue;
        inst->refs[i] = source;
        dropped = true;
    }
    return dropped;
}

// The bits that `value` could have set, going by its own instruction.
static uint64_t possible_bits(const Inst *value) {
    const uint64_t all = width_mask(width_of(value));
    uint64_t k = 0;
    if (value->flags & FLAG_RELAXED) return all;
    switch (value->op) {
    case OpBitwiseAnd: return splat_bits(ir_ref(value, 1), &k) || splat_bits(ir_ref(value, 0), &k) ? k : all;
    case OpShiftRightLogical: return splat_bits(ir_ref(value, 1), &k) && k < width_of(value) ? all >> k : all;
    case OpShiftLeftLogical: return splat_bits(ir_ref(value, 1), &k) && k < width_of(value) ? all << k & all : all;
    case OpUConvert: return width_mask(width_of(ir_ref(value, 0))) & all;
    default: return all;
    }
}

// (x op j) op k = x op (j op k)
static Inst *merge_constants(Folder *folder, Inst *inst, Inst *operand, Inst *k) {
    Inst *x = NULL, *j = NULL;
    if (!absorbs(inst, operand, inst->op) || !split_constant(operand, &x, &j)) return NULL;
    Inst *merged = evaluate_numbers(folder->module, inst->op, inst->type, REFS(j, k), WANT_ANY);
    return fold_become(folder, inst, inst->op, REFS(x, merged));
}

static Inst *fold_multiplication(Folder *folder, Inst *inst) {
    Inst *x = NULL, *k = NULL;
    uint64_t bits = 0;
    if (!split_constant(inst, &x, &k)) return NULL;
    if (splat_bits(k, &bits)) {
        if (bits <= 1) return fold_to(folder, inst, bits ? x : k);
        if (bits == width_mask(width_of(inst))) return fold_become(folder, inst, OpSNegate, REFS(x));
    }
    if (!absorbs(inst, x, OpSNegate)) return merge_constants(folder, inst, x, k);
    Inst *negated = evaluate_numbers(folder->module, OpSNegate, inst->type, REFS(k), WANT_ANY);
    return fold_become(folder, inst, OpIMul, REFS(ir_ref(x, 0), negated));
}

static Inst *fold_division(Folder *folder, Inst *inst) {
    Inst *a = inst->refs[0], *b = inst->refs[1];
    const bool is_quotient = inst->op == OpUDiv || inst->op == OpSDiv;
    uint64_t bits = 0;
    if (splat_bits(b, &bits) && bits == 1)
        return is_quotient ? fold_to(folder, inst, a) : constant_splat(folder->module, inst->type, 0);
    if (splat_bits(a, &bits) && bits == 0 && !is_constant(b)) return fold_to(folder, inst, a);
    // (x % b) % b = x % b
    return !is_quotient && absorbs(inst, a, inst->op) && ir_ref(a, 1) == b ? fold_to(folder, inst, a) : NULL;
}

static Inst *fold_shift(Folder *folder, Inst *inst) {
    Inst *a = inst->refs[0], *b = inst->refs[1];
    const uint32_t width = width_of(inst);
    uint64_t bits = 0, count = 0, earlier = 0;
    if (splat_bits(a, &bits) && bits == 0) return fold_to(folder, inst, a);
    if (!splat_bits(b, &count) || count >= width) return NULL;
    if (count == 0) return fold_to(folder, inst, a);
    // (x >> j) >> k = x >> (j + k)
    if (!absorbs(inst, a, inst->op) || !splat_bits(ir_ref(a, 1), &earlier) || earlier >= width) return NULL;
    count += earlier;
    if (count >= width && inst->op != OpShiftRightArithmetic) return constant_splat(folder->module, inst->type, 0);
    Inst *total = constant_splat(folder->module, b->type, count < width ? count : width - 1);
    return fold_become(folder, inst, inst->op, REFS(ir_ref(a, 0), total));
}

static Inst *fold_bitwise(Folder *folder, Inst *inst) {
    Inst *x = NULL, *k = NULL;
    const uint32_t op = inst->op;
    if (inst->refs[0] == inst->refs[1])
        return op == OpBitwiseXor ? constant_splat(folder->module, inst->type, 0)
                                  : fold_to(folder, inst, inst->refs[0]);
    for (uint32_t i = 0; i < 4; i++) {
        // (b ^ y) ^ b = y, and (b | y) | b = b | y
        Inst *a = inst->refs[i / 2], *b = inst->refs[!(i / 2)];
        if (absorbs(inst, a, op) && ir_ref(a, i % 2) == b)
            return fold_to(folder, inst, op == OpBitwiseXor ? ir_ref(a, !(i % 2)) : a);
    }
    if (!split_constant(inst, &x, &k)) return NULL;
    uint64_t bits = 0;
    if (splat_bits(k, &bits)) {
        const uint64_t possible = possible_bits(x);
        if (op == OpBitwiseAnd ? !(possible & ~bits) : !bits) return fold_to(folder, inst, x);
        if (op == OpBitwiseAnd && !(possible & bits)) return constant_splat(folder->module, inst->type, 0);
        if (op == OpBitwiseOr && !(possible & ~bits)) return fold_to(folder, inst, k);
        if (op == OpBitwiseXor && bits == width_mask(width_of(inst))) return fold_become(folder, inst, OpNot, REFS(x));
    }
    return merge_constants(folder, inst, x, k);
}

Inst *fold_integer(Folder *folder, Inst *inst) {
    if (inst->op != OpUDiv && inst->op != OpUMod && drop_sign_casts(inst)) return inst;
    switch (inst->op) {
    case OpIAdd:
    case OpISub:
    case OpSNegate: return fold_sum(folder, inst);
    case OpIMul: return fold_multiplication(folder, inst);
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return fold_shift(folder, inst);
    case OpBitwiseOr:
    case OpBitwiseXor:
    case OpBitwiseAnd: return fold_bitwise(folder, inst);
    case OpNot: return absorbs(inst, inst->refs[0], OpNot) ? fold_to(folder, inst, ir_ref(inst->refs[0], 0)) : NULL;
    default: return fold_division(folder, inst);
    }
}

Inst *fold_integer_comparison(Folder *folder, Inst *inst) {
    if (drop_sign_casts(inst)) return inst;
    Inst *x = NULL, *k = NULL;
    const uint32_t width = width_of(inst->refs[0]);
    if (width - 1 >= 64) return NULL;
    LaneOperation lane = {.op = inst->op, .width = width, .result_width = 1};
    uint64_t at_least = 0, at_most = 0, bits = 0;
    if (inst->refs[0] == inst->refs[1]) {
        evaluate_integer_lane(&lane, &at_least);
        return constant_splat(folder->module, inst->type, at_least);
    }
    if (inst->op == OpIEqual || inst->op == OpINotEqual || !split_constant(inst, &x, &k) || !splat_bits(k, &bits))
        return NULL;
    // An ordering that is the same at both ends of x's range is the same for every x.
    const bool is_signed = (inst->op - OpUGreaterThan) % 2;
    const uint64_t possible = possible_bits(x), sign = is_signed ? possible & (uint64_t)1 << (width - 1) : 0;
    const uint32_t side = x == inst->refs[1];
    lane.operands[!side] = bits;
    lane.operands[side] = sign;
    evaluate_integer_lane(&lane, &at_least);
    lane.operands[side] = possible & ~sign;
    evaluate_integer_lane(&lane, &at_most);
    return at_least == at_most ? constant_splat(folder->module, inst->type, at_least) : NULL;
}

Inst *fold_conversion(Folder *folder, Inst *inst) {
    Inst *a = inst->refs[0];
    if (inst->op == OpBitcast && a->type == inst->type) return a;
    if (inst->op == OpConvertSToF || inst->op == OpConvertUToF) return drop_sign_casts(inst) ? inst : NULL;
    if (!absorbs(inst, a, inst->op) || inst->flags & FLAG_EXACT) return NULL;
    Inst *source = ir_ref(a, 0);
    if (!width_of(source) || !width_of(inst)) return NULL;
    if (inst->op == OpBitcast) return fold_become(folder, inst, OpBitcast, REFS(source));
    // Widening loses nothing, so what follows it can start from the source.
    if (width_of(source) >= width_of(a)) return NULL;
    if (inst->op == OpFConvert && !(is_ieee_float(type_scalar(source->type)) && is_ieee_float(type_scalar(a->type))))
        return NULL;
    if (source->type == inst->type) return source;
    const bool direct = width_of(source) != width_of(inst) && inst->op != OpFConvert;
    return direct && type_is_computable(folder->module, inst->type) ? fold_become(folder, inst, inst->op, REFS(source))
                                                                    : NULL;
}
