// Turns specialisation constants into constants.
//
//     %n = OpSpecConstant %uint 4
//     %m = OpSpecConstantOp %uint IMul %n %2       =>   %m = OpConstant %uint 8
#include "specialize/constants.h"

#include "opt/fold.h"
#include "passes/common.h"

bool spec_is_scalar(const Inst *inst) {
    if (inst->op == OpSpecConstant) return inst->literal_count != 0;
    return (inst->op == OpSpecConstantTrue || inst->op == OpSpecConstantFalse) && inst->type->op == OpTypeBool;
}

bool spec_id_of(const Module *module, const Inst *inst, uint32_t *id) {
    if (!spec_is_scalar(inst) || !decoration_find(module, inst, NO_MEMBER, DecorationSpecId)) return false;
    *id = decoration_value(module, inst, NO_MEMBER, DecorationSpecId, 0);
    return true;
}

void spec_set_default(Inst *constant, uint64_t bits) {
    if (constant->op != OpSpecConstant) {
        constant->op = bits ? OpSpecConstantTrue : OpSpecConstantFalse;
        return;
    }
    bits = constant_pad_bits(constant->type, bits);
    for (uint32_t i = 0; i < constant->literal_count; i++) ir_literals(constant)[i] = (uint32_t)(bits >> 32 * i);
}

uint64_t spec_default(const Inst *scalar) {
    uint64_t bits = scalar->op == OpSpecConstantTrue;
    if (scalar->op == OpSpecConstant)
        for (uint32_t i = 0; i < scalar->literal_count; i++) bits |= (uint64_t)ir_literal(scalar, i) << 32 * i;
    return bits;
}

static Inst *composite_of(Module *module, const Inst *inst, uint32_t op) {
    const uint32_t count = type_member_count(inst->type);
    if (type_width(inst->type) || inst->type->op == OpTypeBool) return NULL;
    if (op == OpConstantComposite && count && count != inst->ref_count) return NULL;
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        const Inst *member = inst->refs[i];
        if (!is_constant(member) && member->op != OpUndef) return NULL;
        if (count && member->type != type_member(inst->type, i)) return NULL;
    }
    return ir_intern(module, op, inst->type, refs_from(inst, 0), NO_LITERALS);
}

const Inst *spec_operation(Module *module, const Inst *inst) {
    const uint32_t op = ir_literal(inst, 0);
    if (op >= OP_GLSL_BASE || !op_has(op, TRAIT_NUMBERED)) return NULL;
    if (!inst->ref_count || inst->ref_count + inst->literal_count <= op_shapes[op].required) return NULL;
    return ir_create(module, op, inst->type, refs_from(inst, 0), literals_from(inst, 1));
}

static Inst *result_of(Module *module, const Inst *inst) {
    const Inst *operation = spec_operation(module, inst);
    return operation ? fold_evaluate(module, operation, operation->refs) : NULL;
}

static Inst *value_of(Module *module, const Inst *inst, bool freeze) {
    switch (inst->op) {
    case OpSpecConstantComposite: return composite_of(module, inst, OpConstantComposite);
    case OpSpecConstantCompositeReplicateEXT: return composite_of(module, inst, OpConstantCompositeReplicateEXT);
    case OpSpecConstantOp: return result_of(module, inst);
    default: return freeze && spec_is_scalar(inst) ? constant_scalar(module, inst->type, spec_default(inst)) : NULL;
    }
}

static void replace_constant(Module *module, Inst *inst, Inst *value) {
    if (decoration_find(module, inst, NO_MEMBER, DecorationBuiltIn)) { // the workgroup size needs an id of its own
        Inst *size = ir_add_global(module, ir_clone(module, value));
        size->annotations = inst->annotations;
        size->flags = inst->flags;
    }
    ir_forward(inst, value);
}

// Returns whether any operand had been replaced.
static bool resolve_operands(Inst *inst) {
    bool changed = inst->type->op == OpReplaced;
    inst->type = ir_resolve(inst->type);
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        changed |= inst->refs[i]->op == OpReplaced;
        inst->refs[i] = ir_ref(inst, i);
    }
    return changed;
}

// Two cooperative matrix types, say, can become one, which may not be declared twice.
static bool merge_type(Module *module, Inst *type) {
    if (type_is_aggregate(type) || type->op == OpTypeRuntimeArray || type->flags & FLAG_DECORATED) return false;
    Inst *merged = ir_intern(module, type->op, NULL, refs_from(type, 0), literals_from(type, 0));
    if (merged != type) ir_forward(type, merged);
    return merged != type;
}

uint32_t spec_fold(Module *module, bool freeze) {
    uint32_t resized = 0;
    bool merged = false;
    const uint32_t count = module->globals.count;
    for (uint32_t i = 0; i < count; i++) {
        Inst *inst = module->globals.items[i];
        if (!ir_is_live(inst)) continue;
        bool changed = resolve_operands(inst);
        if (!op_declares_type(inst->op)) {
            Inst *value = inst->op >= OpSpecConstantTrue ? value_of(module, inst, freeze) : NULL;
            if (value) replace_constant(module, inst, value);
            continue;
        }
        if (changed) spec_check_type(module, inst);
        if (changed && merge_type(module, inst)) merged = true;
        inst = ir_resolve(inst);
        for (uint32_t k = 0; resized && type_is_aggregate(inst) && k < inst->ref_count; k++)
            changed |= inst->refs[k]->mark == resized;
        if (!changed) continue;
        if (!resized) resized = ir_new_mark(module);
        inst->mark = resized;
        inst->note.number = 0;
        if (type_is_aggregate(inst)) type_measure(module, inst);
    }
    const InstVector code = merged ? list_code(module) : (InstVector){0};
    for (uint32_t i = 0; i < code.count; i++) resolve_operands(code.items[i]);
    return resized;
}

void freeze_spec_constants(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    spec_check_module(module, spec_fold(module, true));
}

void fold_spec_constants(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    spec_fold(module, false);
}
