// The last word on legality. It looks for what legalisation is meant to remove, and says why it could not.
#include "legal/legal.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"
#include "legal/resources.h"

// ---- Resources ----

static const char *one_of_kind(const Inst *type) {
    switch (type->op) {
    case OpTypeImage:
    case OpTypeSampledImage: return "a texture";
    case OpTypeSampler: return "a sampler";
    case OpTypeAccelerationStructureKHR: return "an acceleration structure";
    default: {
        const uint32_t storage = type_storage_class(type);
        return storage == StorageClassStorageBuffer || storage == StorageClassUniform ? "a buffer" : "a pointer";
    }
    }
}

// The same without the article.
static const char *kind_of(const Inst *type) { return strchr(one_of_kind(type), ' ') + 1; }

static _Noreturn void fail_never_set(Module *module, const Inst *user, uint32_t operand) {
    const char *kind = kind_of(ir_ref(user, operand)->type), *label = name_of(module, user, operand);
    if (!label) ir_fail_at(module, user, HONE_ERROR_ILLEGAL, "the %s that is used here is never set", kind);
    ir_fail_at(module, user, HONE_ERROR_ILLEGAL, "the %s %s is used here but is never set%s", kind, label,
               strstr(label, "[]") ? ", or its index is past the end of the array" : "");
}

static void check_variable(Module *module, const Inst *user, const Inst *variable) {
    const Inst *type = type_pointee(variable->type);
    const Inst *resource = type ? type_find_restricted(module, type) : NULL;
    if (!resource) return;
    const uint32_t storage = ir_literal(variable, 0);
    const char *name = quoted_name(module, variable);
    if (storage == StorageClassFunction || storage == StorageClassPrivate)
        ir_fail_at(module, user, HONE_ERROR_ILLEGAL, "%s holds %s, and cannot be removed because of how it is used",
                   name, one_of_kind(resource));
    if (storage != StorageClassUniformConstant && storage != StorageClassTileImageEXT &&
        storage != StorageClassTileAttachmentQCOM)
        ir_fail_at(module, user, HONE_ERROR_ILLEGAL, "%s holds %s, which cannot be kept in %s memory", name,
                   one_of_kind(resource),
                   storage == StorageClassWorkgroup ? "groupshared" : storage_class_spelling(storage));
    if (type_innermost(type)->op == OpTypeStruct)
        ir_fail_at(module, user, HONE_ERROR_ILLEGAL,
                   "%s is a struct of resources, which Vulkan cannot bind; --descriptor-composite-scalar-replacement "
                   "gives each its own binding",
                   name);
}

static void check_operands(Module *module, const Inst *inst, uint32_t checked) {
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *operand = ir_ref(inst, i);
        if (!(operand->type->flags & FLAG_OPAQUE) || operand->mark == checked) continue;
        if (operand->op == OpVariable) {
            check_variable(module, inst, operand);
            operand->mark = checked;
        } else if (operand->op == OpUndef && type_is_resource(operand->type) && inst->op != OpPhi &&
                   inst->op != OpSelect && (inst->op != OpStore || i == 0)) {
            fail_never_set(module, inst, i);
        }
    }
}

static void check_result(Module *module, const Inst *inst) {
    const bool moves_data = inst->op == OpPhi || inst->op == OpSelect || inst->op == OpCompositeConstruct ||
                            inst->op == OpCompositeInsert || inst->op == OpCompositeExtract;
    const Inst *resource = moves_data ? type_find_restricted(module, inst->type) : NULL;
    if (resource)
        ir_fail_at(module, inst, HONE_ERROR_ILLEGAL, "this %s is chosen at run time in a way that has no legal form",
                   kind_of(resource));
}

// ---- Instructions ----

static void check_types(Module *module, const Inst *inst, const Inst *given, const Inst *wanted) {
    if (wanted && given != wanted)
        ir_fail_at(module, inst, HONE_ERROR_ILLEGAL, "a value of type %s cannot be converted to type %s",
                   quoted_name(module, given), quoted_name(module, wanted));
}

static void check_call(Module *module, const Inst *call) {
    const Function *callee = call_target(call);
    for (uint32_t i = 1; i < call->ref_count; i++)
        check_types(module, call, ir_ref(call, i)->type, callee->params.items[i - 1]->type);
}

static void check_interpolation(Module *module, const Inst *inst) {
    if (type_width(type_scalar(inst->type)) == 32) return;
    for (uint32_t i = 0; i < module->extensions.count; i++)
        if (string_equals(literals_from(module->extensions.items[i], 0), "SPV_AMD_gpu_shader_half_float")) return;
    ir_fail_at(module, inst, HONE_ERROR_ILLEGAL, "only an input of 32-bit floats can be interpolated");
}

static _Noreturn void fail_offset(Module *module, const Inst *access) {
    const char *label = name_of(module, access, OFFSET_LABEL);
    ir_fail_at(module, access, HONE_ERROR_ILLEGAL,
               "the texel offset%s%s is not a constant; only a gather can take one that is known at run time",
               label ? " " : "", label ? label : "");
}

static void check_instruction(Module *module, const Inst *inst) {
    if (inst->type->flags & FLAG_OPAQUE) check_result(module, inst);
    if (is_query_copy(inst))
        ir_fail_at(module, inst, HONE_ERROR_ILLEGAL, "a ray query cannot be copied into %s",
                   quoted_name(module, pointer_root(ir_ref(inst, 0))));
    if (inst->op == OpLoad)
        check_types(module, inst, inst->type, type_pointee(ir_ref(inst, 0)->type));
    else if (inst->op == OpStore)
        check_types(module, inst, ir_ref(inst, 1)->type, type_pointee(ir_ref(inst, 0)->type));
    else if (inst->op == OpFunctionCall)
        check_call(module, inst);
    else if (is_interpolation(inst))
        check_interpolation(module, inst);
    else if (inst->literal_count && variable_offset_of(inst))
        fail_offset(module, inst);
}

void check_legality(Module *module, const hone_options *options) {
    const uint32_t checked = ir_new_mark(module); // of variables
    for (uint32_t i = 0; i < module->functions.count; i++) {
        Function *function = module->functions.items[i];
        if (!function->entry) continue;
        cfg_update(module, function);
        for (uint32_t j = 0; j < function->order.count; j++)
            for (const Inst *inst = function->order.items[j]->first; inst; inst = inst->next) {
                if (is_arithmetic(inst) || op_has(inst->op, TRAIT_DEBUG)) continue;
                check_operands(module, inst, checked);
                check_instruction(module, inst);
            }
    }
    for (uint32_t i = 0; options->preserve_bindings && i < module->globals.count; i++)
        if (is_descriptor(module, module->globals.items[i]))
            check_variable(module, module->globals.items[i], module->globals.items[i]);
}
