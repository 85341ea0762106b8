// --split-combined-image-sampler turns each combined variable and parameter into an image and a sampler, which keep its
// binding and its other decorations.
//
//     %s = OpLoad %combined    =>    %s = OpSampledImage (OpLoad %combined_image) (OpLoad %combined_sampler)
#include "passes/common.h"

enum { IMAGE, SAMPLER, PARTS };

static const char suffixes[PARTS][9] = {"_image", "_sampler"};

typedef struct Splitting {
    Module *module;
    uint32_t mark; // on each type and value that is split; its note holds the two parts
} Splitting;

static Inst **parts_of(const Splitting *splitting, const Inst *inst) {
    return inst->mark == splitting->mark ? inst->note.data : NULL;
}

static Inst **add_parts(const Splitting *splitting, Inst *inst) {
    inst->mark = splitting->mark;
    return inst->note.data = ARENA_ARRAY(splitting->module->scratch, Inst *, PARTS);
}

static void split_type(const Splitting *splitting, Inst *type) {
    Module *module = splitting->module;
    if (type->op == OpTypeSampledImage) {
        Inst **parts = add_parts(splitting, type);
        parts[IMAGE] = ir_ref(type, 0);
        parts[SAMPLER] = ir_intern(module, OpTypeSampler, NULL, NO_REFS, NO_LITERALS);
    } else if (type_is_array(type) ||
               (type->op == OpTypePointer && ir_literal(type, 0) == StorageClassUniformConstant)) {
        Inst *const *inner = parts_of(splitting, ir_ref(type, 0));
        if (!inner) return;
        Inst **parts = add_parts(splitting, type);
        for (uint32_t k = 0; k < PARTS; k++)
            parts[k] = type_is_array(type) ? array_of(module, type, inner[k])
                                           : type_pointer(module, StorageClassUniformConstant, inner[k]);
    }
}

// Makes a copy of `inst` for each part, of that part's type. The caller places them.
static Inst **split_value(const Splitting *splitting, Inst *inst) {
    Inst **parts = add_parts(splitting, inst);
    for (uint32_t k = 0; k < PARTS; k++) {
        parts[k] = ir_clone(splitting->module, inst);
        parts[k]->type = parts_of(splitting, inst->type)[k];
        parts[k]->block = inst->block;
        append_to_name(splitting->module, parts[k], suffixes[k]);
    }
    return parts;
}

static void split_params(const Splitting *splitting, Function *function) {
    Module *module = splitting->module;
    InstVector params = {0};
    InstVector types = {0};
    VECTOR_PUSH(module->scratch, types, function->inst->type);
    for (uint32_t i = 0; i < function->params.count; i++) {
        Inst **param = &function->params.items[i];
        const uint32_t count = parts_of(splitting, (*param)->type) ? PARTS : 1;
        if (count == PARTS) param = split_value(splitting, *param);
        for (uint32_t k = 0; k < count; k++) {
            VECTOR_PUSH(module->arena, params, param[k]);
            VECTOR_PUSH(module->scratch, types, param[k]->type);
        }
    }
    if (params.count == function->params.count) return;
    function->params = params;
    function->inst->refs[0] = ir_intern(module, OpTypeFunction, NULL, (Refs){types.items, types.count}, NO_LITERALS);
}

_Noreturn static void refuse(const Splitting *splitting, const Inst *inst) {
    ir_fail_at(splitting->module, inst, HONE_ERROR_UNSUPPORTED,
               "--split-combined-image-sampler cannot follow a combined sampler through Op%s; legalise first",
               op_spelling(inst->op));
}

static void split_arguments(const Splitting *splitting, Inst *call) {
    InstVector refs = {.items = ARENA_ARRAY(splitting->module->scratch, Inst *, PARTS * (size_t)call->ref_count)};
    refs.items[refs.count++] = ir_ref(call, 0);
    for (uint32_t i = 1; i < call->ref_count; i++) {
        Inst *argument = ir_ref(call, i);
        Inst *const *parts = argument->op == OpSampledImage ? argument->refs : parts_of(splitting, argument);
        if (!parts && parts_of(splitting, argument->type)) refuse(splitting, argument);
        refs.items[refs.count++] = parts ? parts[IMAGE] : argument;
        if (parts) refs.items[refs.count++] = parts[SAMPLER];
    }
    if (refs.count != call->ref_count) rebuild(splitting->module, call, (Refs){refs.items, refs.count}, NO_LITERALS);
}

static void split_code(const Splitting *splitting, Inst *inst) {
    Inst *const *source = inst->ref_count ? parts_of(splitting, ir_ref(inst, 0)) : NULL;
    const bool derives = inst->op == OpLoad || inst->op == OpCopyObject || inst->op == OpCompositeExtract ||
                         op_is_access_chain(inst->op);
    if (inst->op == OpFunctionCall) {
        split_arguments(splitting, inst);
    } else if (source && inst->op == OpImage) {
        source[IMAGE]->flags |= inst->flags & FLAG_NON_UNIFORM;
        ir_replace(inst, source[IMAGE]);
    } else if (source && derives && parts_of(splitting, inst->type)) {
        Inst **parts = split_value(splitting, inst);
        for (uint32_t k = 0; k < PARTS; k++) {
            parts[k]->refs[0] = source[k];
            ir_insert_before(inst, parts[k]);
        }
    } else if (inst->op == OpPhi && parts_of(splitting, inst->type)) {
        refuse(splitting, inst);
    } else {
        for (uint32_t i = 0; i < inst->ref_count && !is_debug_use(splitting->module, inst); i++) {
            const Inst *operand = ir_ref(inst, i);
            Inst *const *parts = parts_of(splitting, operand);
            if (!parts) continue;
            if (operand->type->op != OpTypeSampledImage) refuse(splitting, inst);
            inst->refs[i] =
                ir_emit(splitting->module, inst, OpSampledImage, operand->type, (Refs){parts, PARTS}, NO_LITERALS);
            inst->refs[i]->flags = operand->flags & FLAG_DECORATIONS;
        }
    }
}

void split_samplers(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const InstVector list = list_module(module);
    const Splitting splitting = {module, ir_new_mark(module)};
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        if (op_declares_type(inst->op)) {
            split_type(&splitting, inst);
        } else if (inst->op == OpFunction) {
            split_params(&splitting, inst->function);
        } else if (inst->op == OpVariable && !inst->block && parts_of(&splitting, inst->type)) {
            Inst **parts = split_value(&splitting, inst);
            for (uint32_t k = 0; k < PARTS; k++) ir_add_global(module, parts[k]);
        } else if (inst->block && inst->op != OpFunctionParameter) {
            split_code(&splitting, inst);
        }
    }
    for (uint32_t i = 0; i < list.count; i++) {
        const Inst *call = ir_resolve(list.items[i]);
        if (call->op == OpFunctionCall && call->ref_count != call_target(call)->params.count + 1)
            ir_fail_at(module, call, HONE_ERROR_INVALID, "the arguments do not have the types of the parameters");
    }
    // Debug records and interface lists now mean the image. The writer adds the sampler to the lists that need it.
    for (uint32_t i = 0; i < list.count; i++) {
        Inst *inst = list.items[i];
        if (!parts_of(&splitting, inst) || op_declares_type(inst->op)) continue;
        if (inst->block && inst->op != OpFunctionParameter) ir_unlink(inst);
        ir_forward(inst, parts_of(&splitting, inst)[IMAGE]);
    }
}
