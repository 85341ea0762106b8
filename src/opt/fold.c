// Sends each instruction to its family of rules, after trying to evaluate it.
//
//     %a = OpIAdd %int %x %3
//     %b = OpISub %int %a %3      =>   %x
#include "opt/fold_rules.h"

enum { MAX_RULE_DEPTH = 12 };

static bool all_present(Refs refs) {
    for (uint32_t i = 0; i < refs.count; i++)
        if (!refs.items[i]) return false;
    return true;
}

Inst *fold_make(Folder *folder, uint32_t op, Inst *type, Refs refs, Literals literals) {
    if (folder->depth == MAX_RULE_DEPTH || !all_present(refs)) return NULL;
    folder->depth++;
    Inst *made = fold_emit(folder, op, type, refs, literals);
    folder->depth--;
    return made;
}

Inst *fold_become(Folder *folder, Inst *inst, uint32_t op, Refs refs) {
    if (refs.count > inst->ref_count || inst->literal_count)
        return fold_make(folder, op, inst->type, refs, NO_LITERALS);
    if (!all_present(refs)) return NULL;
    inst->op = (uint16_t)op;
    inst->flags &= (uint16_t) ~(FLAG_NO_SIGNED_WRAP | FLAG_NO_UNSIGNED_WRAP);
    inst->ref_count = (uint16_t)refs.count;
    for (uint32_t i = 0; i < refs.count; i++) inst->refs[i] = refs.items[i];
    return inst;
}

Inst *fold_to(Folder *folder, Inst *inst, Inst *value) {
    if (!value || value->type == inst->type) return value;
    const bool integers = type_scalar(value->type)->op == OpTypeInt && type_scalar(inst->type)->op == OpTypeInt;
    return integers ? fold_become(folder, inst, OpBitcast, REFS(value)) : NULL;
}

Inst *splat_scalar(const Inst *vector) {
    if (vector->op != OpCompositeConstruct || vector->type->op != OpTypeVector || !vector->ref_count) return NULL;
    Inst *scalar = ir_ref(vector, 0);
    for (uint32_t i = 1; i < vector->ref_count; i++)
        if (ir_ref(vector, i) != scalar) return NULL;
    return scalar->type == vector->type->refs[0] ? scalar : NULL;
}

typedef Inst *Rules(Folder *folder, Inst *inst);

static Inst *no_rules(Folder *folder, Inst *inst) {
    (void)folder, (void)inst;
    return NULL;
}

static NEVER_INLINE Inst *evaluate_then(Rules *rules, Folder *folder, Inst *inst, bool has_select) {
    Inst *known = has_select ? fold_over_select(folder, inst) : fold_evaluate(folder->module, inst, inst->refs);
    return known ? known : rules(folder, inst);
}

// For any instruction that computes: first the rules that need constant operands.
static ALWAYS_INLINE Inst *evaluate_or(Rules *rules, Folder *folder, Inst *inst) {
    const Inst *first = inst->refs[0], *last = inst->refs[inst->ref_count - 1];
    if (first->op == OpSelect || last->op == OpSelect) return evaluate_then(rules, folder, inst, true);
    return is_constant(first) && is_constant(last) ? evaluate_then(rules, folder, inst, false) : rules(folder, inst);
}

Inst *fold_inst(Folder *folder, Inst *inst) {
    switch (inst->op) {
    case OpCompositeExtract: return fold_extract(folder, inst);
    case OpCompositeInsert: return fold_insert(folder, inst);
    case OpCompositeConstruct: return fold_construct(folder, inst);
    case OpVectorShuffle: return fold_gather(folder, inst);
    case OpCopyLogical: return fold_copy_logical(folder, inst);
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: return fold_dynamic_lane(folder, inst);
    case OpSelect: return fold_select(folder, inst);
    case OpFAdd:
    case OpFSub:
    case OpFNegate: return evaluate_or(fold_sum, folder, inst);
    case OpFMul:
    case OpFDiv:
    case OpVectorTimesScalar: return evaluate_or(fold_product, folder, inst);
    case OpDot:
    case OpTranspose:
    case OpMatrixTimesScalar:
    case OpMatrixTimesVector:
    case OpVectorTimesMatrix:
    case OpMatrixTimesMatrix: return evaluate_or(fold_linear_algebra, folder, inst);
    case OpIAdd:
    case OpISub:
    case OpSNegate:
    case OpIMul:
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSRem:
    case OpSMod:
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic:
    case OpBitwiseOr:
    case OpBitwiseXor:
    case OpBitwiseAnd:
    case OpNot: return evaluate_or(fold_integer, folder, inst);
    case OpBitcast:
    case OpUConvert:
    case OpSConvert:
    case OpFConvert:
    case OpConvertSToF:
    case OpConvertUToF:
    case OpConvertFToS:
    case OpConvertFToU: return evaluate_or(fold_conversion, folder, inst);
    case OpIEqual:
    case OpINotEqual:
    case OpUGreaterThan:
    case OpSGreaterThan:
    case OpUGreaterThanEqual:
    case OpSGreaterThanEqual:
    case OpULessThan:
    case OpSLessThan:
    case OpULessThanEqual:
    case OpSLessThanEqual: return evaluate_or(fold_integer_comparison, folder, inst);
    case OpFOrdLessThan:
    case OpFOrdGreaterThan:
    case OpFOrdLessThanEqual:
    case OpFOrdGreaterThanEqual: return evaluate_or(fold_float_comparison, folder, inst);
    case OpAny:
    case OpAll:
    case OpLogicalEqual:
    case OpLogicalNotEqual:
    case OpLogicalOr:
    case OpLogicalAnd:
    case OpLogicalNot: return evaluate_or(fold_logical, folder, inst);
    default:
        if (!inst->ref_count) return NULL;
        return op_is_glsl(inst->op) ? evaluate_or(fold_function, folder, inst) : evaluate_or(no_rules, folder, inst);
    }
}
