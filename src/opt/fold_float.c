// Float products and the functions of GLSL.std.450, with the liberties that Vulkan gives by default: reassociation,
// reciprocals, and no regard for NaN, infinity or the sign of zero. FLAG_EXACT withdraws them all.
//
//     %a = OpFMul %float %x %3
//     %b = OpFDiv %float %a %2      =>   %b = OpFMul %float %x %1.5
#include "opt/fold_rules.h"

static Inst *zero(const Folder *folder, const Inst *inst) { return constant_splat(folder->module, inst->type, 0); }

static Inst *float_constant(Module *module, Inst *type, double value) {
    const Inst *scalar = type_scalar(type);
    return is_ieee_float(scalar) ? constant_splat(module, type, float_encode(value, type_width(scalar))) : NULL;
}

static Inst *negated(const Folder *folder, Inst *k) {
    return evaluate_numbers(folder->module, OpFNegate, k->type, REFS(k), WANT_ANY);
}

// Makes `inst` the product of two values, either of which may be a scalar where the result is a vector.
static Inst *become_product(Folder *folder, Inst *inst, Inst *a, Inst *b) {
    if (!a || !b || (a->type != inst->type && b->type != inst->type)) return NULL;
    if (a->type == b->type) return fold_become(folder, inst, OpFMul, REFS(a, b));
    return fold_become(folder, inst, OpVectorTimesScalar, a->type == inst->type ? REFS(a, b) : REFS(b, a));
}

static bool is_product(const Inst *root, const Inst *inst) {
    return (inst->op == OpFMul || inst->op == OpVectorTimesScalar) && can_absorb(root, inst);
}

static Inst *multiply_by_constant(Folder *folder, Inst *inst, Inst *x, Inst *k) {
    const double value = splat_float(k);
    Inst *y = NULL, *j = NULL;
    if (value == 0) return zero(folder, inst);
    if (value == 1 && x->type == inst->type) return x;
    if (value == -1 && x->type == inst->type) return fold_become(folder, inst, OpFNegate, REFS(x));
    if (absorbs(inst, x, OpFNegate)) return become_product(folder, inst, ir_ref(x, 0), negated(folder, k));
    // (y * j) * k = y * (j * k)
    if (is_product(inst, x) && split_constant(x, &y, &j))
        return become_product(folder, inst, y, combine_constants(folder->module, inst, OpFMul, j, k));
    return NULL;
}

static Inst *fold_multiplication(Folder *folder, Inst *inst) {
    Inst *x = NULL, *k = NULL;
    offer_regrouping(inst);
    Inst *result = split_constant(inst, &x, &k) ? multiply_by_constant(folder, inst, x, k) : NULL;
    for (uint32_t side = 0; side < 2 && !result; side++) {
        Inst *a = inst->refs[side], *b = inst->refs[!side];
        switch (b->op) {
        case OpCompositeConstruct: result = become_product(folder, inst, a, splat_scalar(b)); break;
        case OpFDiv: // a * (y / a) = y
            if (can_absorb(inst, b) && ir_ref(b, 1) == a) result = fold_to(folder, inst, ir_ref(b, 0));
            break;
        case OpFNegate:
            if (can_absorb(inst, b) && absorbs(inst, a, OpFNegate))
                result = fold_become(folder, inst, inst->op, REFS(ir_ref(inst->refs[0], 0), ir_ref(inst->refs[1], 0)));
            break;
        default: break;
        }
    }
    return result;
}

static Inst *divide_constant(Folder *folder, Inst *inst, Inst *k, const Inst *x) {
    Inst *y = NULL, *j = NULL;
    if (splat_float(k) == 0) return zero(folder, inst);
    if (!can_absorb(inst, x)) return NULL;
    if (x->op == OpGlslSqrt && splat_float(k) == 1)
        return fold_become(folder, inst, OpGlslInverseSqrt, REFS(ir_ref(x, 0)));
    if (x->op == OpFNegate) return fold_become(folder, inst, OpFDiv, REFS(negated(folder, k), ir_ref(x, 0)));
    // k / (y * j) = (k / j) / y
    if (is_product(inst, x) && split_constant(x, &y, &j) && y->type == inst->type)
        return fold_become(folder, inst, OpFDiv, REFS(combine_constants(folder->module, inst, OpFDiv, k, j), y));
    // k / (j / y) = y * (k / j)
    if (x->op == OpFDiv && is_constant(ir_ref(x, 0)))
        return become_product(folder, inst, ir_ref(x, 1),
                              combine_constants(folder->module, inst, OpFDiv, k, ir_ref(x, 0)));
    return NULL;
}

static Inst *fold_division(Folder *folder, Inst *inst) {
    Inst *a = inst->refs[0], *b = inst->refs[1];
    if (is_constant(b)) {
        Inst *reciprocal =
            combine_constants(folder->module, inst, OpFDiv, float_constant(folder->module, b->type, 1), b);
        return become_product(folder, inst, a, reciprocal);
    }
    if (is_constant(a)) return divide_constant(folder, inst, a, b);
    if (absorbs(inst, a, OpFNegate) && absorbs(inst, b, OpFNegate))
        return fold_become(folder, inst, OpFDiv, REFS(ir_ref(a, 0), ir_ref(b, 0)));
    // (b * y) / b = y
    if (absorbs(inst, a, OpFMul) && (ir_ref(a, 0) == b || ir_ref(a, 1) == b))
        return fold_to(folder, inst, ir_ref(a, ir_ref(a, 0) == b));
    return NULL;
}

Inst *fold_product(Folder *folder, Inst *inst) {
    if (inst->flags & FLAG_EXACT) return NULL;
    return inst->op == OpFDiv ? fold_division(folder, inst) : fold_multiplication(folder, inst);
}

// ---- GLSL.std.450 ----

static bool is_whole(const Inst *value) {
    return value->op == OpGlslFloor || value->op == OpGlslCeil || value->op == OpGlslTrunc ||
           value->op == OpGlslRound || value->op == OpGlslRoundEven || value->op == OpConvertSToF ||
           value->op == OpConvertUToF;
}

// Is the first operand of a clamp known to lie between the other two?
static bool is_already_clamped(const Inst *clamp) {
    const Inst *value = clamp->refs[0];
    const bool is_clamp = value->op == OpGlslFClamp || value->op == OpGlslNClamp;
    if (!is_clamp && value->op != OpGlslStep && value->op != OpGlslSmoothStep) return false;
    return islessequal(splat_float(clamp->refs[1]), is_clamp ? splat_float(ir_ref(value, 1)) : 0) &&
           isgreaterequal(splat_float(clamp->refs[2]), is_clamp ? splat_float(ir_ref(value, 2)) : 1);
}

static Inst *fold_min_max(Folder *folder, Inst *inst) {
    Inst *x = NULL, *k = NULL, *y = NULL, *j = NULL;
    if (inst->refs[0] == inst->refs[1]) return fold_to(folder, inst, inst->refs[0]);
    if (!split_constant(inst, &x, &k) || !can_absorb(inst, x)) return NULL;
    if (x->op == inst->op && split_constant(x, &y, &j))
        return fold_become(folder, inst, inst->op,
                           REFS(y, evaluate_numbers(folder->module, inst->op, inst->type, REFS(j, k), WANT_ANY)));
    // min(max(y, j), k) = clamp(y, j, k)
    const bool skips_nan = inst->op == OpGlslNMin;
    if ((skips_nan || inst->op == OpGlslFMin) && x->op == (skips_nan ? OpGlslNMax : OpGlslFMax) &&
        split_constant(x, &y, &j) && islessequal(splat_float(j), splat_float(k)))
        return fold_become(folder, inst, skips_nan ? OpGlslNClamp : OpGlslFClamp, REFS(y, j, k));
    return NULL;
}

static Inst *fold_mix(Folder *folder, Inst *inst) {
    Inst *a = inst->refs[0], *b = inst->refs[1], *t = inst->refs[2];
    if (a == b || splat_float(t) == 0) return fold_to(folder, inst, a);
    if (splat_float(t) == 1) return fold_to(folder, inst, b);
    return splat_float(a) == 0 ? become_product(folder, inst, b, t) : NULL;
}

static Inst *fold_fma(Folder *folder, Inst *inst) {
    Inst *x = NULL, *k = NULL, *addend = inst->refs[2];
    if (splat_float(addend) == 0) return become_product(folder, inst, inst->refs[0], inst->refs[1]);
    if (!split_constant(inst, &x, &k)) return NULL;
    if (splat_float(k) == 0) return fold_to(folder, inst, addend);
    if (splat_float(k) == 1) return fold_become(folder, inst, OpFAdd, REFS(x, addend));
    return is_constant(x)
               ? fold_become(folder, inst, OpFAdd, REFS(combine_constants(folder->module, inst, OpFMul, x, k), addend))
               : NULL;
}

static Inst *fold_power(Folder *folder, Inst *inst) {
    Inst *x = inst->refs[0];
    const double exponent = splat_float(inst->refs[1]);
    if (exponent == 1) return fold_to(folder, inst, x);
    if (exponent == 2) return become_product(folder, inst, x, x);
    if (exponent == 0.5) return fold_become(folder, inst, OpGlslSqrt, REFS(x));
    return splat_float(x) == 2 ? fold_become(folder, inst, OpGlslExp2, REFS(inst->refs[1])) : NULL;
}

Inst *fold_function(Folder *folder, Inst *inst) {
    Inst *a = inst->refs[0];
    if (inst->flags & FLAG_EXACT) return NULL;
    switch (inst->op) {
    case OpGlslFloor:
    case OpGlslCeil:
    case OpGlslTrunc:
    case OpGlslRound:
    case OpGlslRoundEven: return is_whole(a) ? fold_to(folder, inst, a) : NULL;
    case OpGlslFAbs:
        if (absorbs(inst, a, OpFNegate)) return fold_become(folder, inst, OpGlslFAbs, REFS(ir_ref(a, 0)));
        return a->op == OpGlslFAbs || a->op == OpGlslLength || a->op == OpGlslDistance ? fold_to(folder, inst, a)
                                                                                       : NULL;
    case OpGlslSAbs:
    case OpGlslFSign:
    case OpGlslSSign:
    case OpGlslNormalize: return absorbs(inst, a, inst->op) ? fold_to(folder, inst, a) : NULL;
    case OpGlslFMin:
    case OpGlslFMax:
    case OpGlslNMin:
    case OpGlslNMax:
    case OpGlslUMin:
    case OpGlslUMax:
    case OpGlslSMin:
    case OpGlslSMax: return fold_min_max(folder, inst);
    case OpGlslFClamp:
    case OpGlslNClamp: return is_already_clamped(inst) ? fold_to(folder, inst, a) : NULL;
    case OpGlslFMix: return fold_mix(folder, inst);
    case OpGlslFma: return fold_fma(folder, inst);
    case OpGlslPow: return fold_power(folder, inst);
    default: return NULL;
    }
}
