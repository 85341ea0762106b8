// Addition, subtraction and negation. Integers wrap and floats may be reassociated, so the same rules serve both.
//
//     %a = OpFSub %float %2 %x
//     %b = OpFSub %float %5 %a      =>   %b = OpFAdd %float %x %3
#include "opt/fold_rules.h"

typedef struct Sums {
    uint32_t add, subtract, negate;
} Sums;

static const Sums FLOAT_SUMS = {OpFAdd, OpFSub, OpFNegate}, INTEGER_SUMS = {OpIAdd, OpISub, OpSNegate};

// ±value ± constant; the constant is NULL for a negation.
typedef struct Offset {
    Inst *value, *constant;
    bool minus_value, minus_constant;
} Offset;

static bool as_offset(const Sums *sums, const Inst *inst, Offset *offset) {
    *offset = (Offset){0};
    if (inst->op == sums->negate) {
        offset->value = ir_ref(inst, 0);
        offset->minus_value = true;
        return true;
    }
    if (inst->op != sums->add && inst->op != sums->subtract) return false;
    if (!split_constant(inst, &offset->value, &offset->constant)) return false;
    if (inst->op == sums->subtract)
        *(ir_ref(inst, 0) == offset->constant ? &offset->minus_value : &offset->minus_constant) = true;
    return true;
}

static bool is_zero(const Sums *sums, const Inst *constant) {
    uint64_t bits = 0;
    return sums == &FLOAT_SUMS ? splat_float(constant) == 0 : splat_bits(constant, &bits) && !bits;
}

static Inst *become_offset(Folder *folder, const Sums *sums, Inst *inst, Offset offset) {
    Inst *x = offset.value, *k = offset.constant;
    if (!k || is_zero(sums, k))
        return offset.minus_value ? fold_become(folder, inst, sums->negate, REFS(x)) : fold_to(folder, inst, x);
    if (!offset.minus_value)
        return fold_become(folder, inst, offset.minus_constant ? sums->subtract : sums->add, REFS(x, k));
    if (offset.minus_constant) k = evaluate_numbers(folder->module, sums->negate, inst->type, REFS(k), WANT_ANY);
    return fold_become(folder, inst, sums->subtract, REFS(k, x));
}

// ±(±x ± j) ± k = ±x ± (j ± k)
static Inst *merge_offsets(Folder *folder, const Sums *sums, Inst *inst, Offset outer) {
    Offset inner;
    if (!as_offset(sums, outer.value, &inner) || !can_absorb(inst, outer.value)) return NULL;
    inner.minus_value ^= outer.minus_value;
    inner.minus_constant ^= outer.minus_value;
    if (!inner.constant) {
        inner.constant = outer.constant;
        inner.minus_constant = outer.minus_constant;
    } else if (outer.constant) {
        const uint32_t op = inner.minus_constant == outer.minus_constant ? sums->add : sums->subtract;
        inner.constant = combine_constants(folder->module, inst, op, inner.constant, outer.constant);
        if (!inner.constant) return NULL;
    }
    return become_offset(folder, sums, inst, inner);
}

static Inst *fold_negation(Folder *folder, const Sums *sums, Inst *inst) {
    Inst *a = inst->refs[0], *x = NULL, *k = NULL;
    if (!can_absorb(inst, a)) return NULL;
    // -(x - y) = y - x
    if (a->op == sums->subtract) return fold_become(folder, inst, a->op, REFS(ir_ref(a, 1), ir_ref(a, 0)));
    // -(x * k) = x * -k
    if ((a->op != OpFMul && a->op != OpVectorTimesScalar) || !split_constant(a, &x, &k)) return NULL;
    Inst *negated = evaluate_numbers(folder->module, OpFNegate, k->type, REFS(k), WANT_ANY);
    return fold_become(folder, inst, a->op, k == ir_ref(a, 0) ? REFS(negated, x) : REFS(x, negated));
}

static Inst *fold_addition(Folder *folder, const Sums *sums, Inst *inst) {
    for (uint32_t side = 0; side < 2; side++) {
        Inst *a = inst->refs[side], *b = inst->refs[!side];
        // a + -y = a - y
        if (absorbs(inst, b, sums->negate)) return fold_become(folder, inst, sums->subtract, REFS(a, ir_ref(b, 0)));
        // a + (y - a) = y
        if (absorbs(inst, b, sums->subtract) && ir_ref(b, 1) == a) return fold_to(folder, inst, ir_ref(b, 0));
    }
    return NULL;
}

static Inst *fold_subtraction(Folder *folder, const Sums *sums, Inst *inst) {
    Inst *a = inst->refs[0], *b = inst->refs[1];
    if (a == b) return constant_splat(folder->module, inst->type, 0);
    // a - -y = a + y
    if (absorbs(inst, b, sums->negate)) return fold_become(folder, inst, sums->add, REFS(a, ir_ref(b, 0)));
    // a - (a - y) = y
    if (absorbs(inst, b, sums->subtract) && ir_ref(b, 0) == a) return fold_to(folder, inst, ir_ref(b, 1));
    // (b - y) - b = -y
    if (absorbs(inst, a, sums->subtract) && ir_ref(a, 0) == b)
        return fold_become(folder, inst, sums->negate, REFS(ir_ref(a, 1)));
    for (uint32_t side = 0; side < 2; side++) {
        // (b + y) - b = y
        if (absorbs(inst, a, sums->add) && ir_ref(a, side) == b) return fold_to(folder, inst, ir_ref(a, !side));
        // a - (a + y) = -y
        if (absorbs(inst, b, sums->add) && ir_ref(b, side) == a)
            return fold_become(folder, inst, sums->negate, REFS(ir_ref(b, !side)));
    }
    return NULL;
}

Inst *fold_sum(Folder *folder, Inst *inst) {
    const bool is_float = inst->op == OpFAdd || inst->op == OpFSub || inst->op == OpFNegate;
    const Sums *sums = is_float ? &FLOAT_SUMS : &INTEGER_SUMS;
    if (inst->flags & FLAG_EXACT) return NULL;
    Offset offset;
    if (as_offset(sums, inst, &offset)) {
        if (offset.constant && is_zero(sums, offset.constant)) return become_offset(folder, sums, inst, offset);
        Inst *merged = merge_offsets(folder, sums, inst, offset);
        if (merged) return merged;
    }
    if (inst->op == sums->negate) return fold_negation(folder, sums, inst);
    offer_regrouping(inst);
    return inst->op == sums->add ? fold_addition(folder, sums, inst) : fold_subtraction(folder, sums, inst);
}
