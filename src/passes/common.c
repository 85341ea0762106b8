#include "passes/common.h"

#include "ir/edit_cfg.h"

void list_function(Module *module, Function *function, InstVector *list) {
    VECTOR_PUSH(module->scratch, *list, function->inst);
    for (uint32_t i = 0; i < function->params.count; i++)
        VECTOR_PUSH(module->scratch, *list, function->params.items[i]);
    if (!function->entry) return;
    cfg_prune(module, function);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            VECTOR_PUSH(module->scratch, *list, inst);
}

static InstVector list_with_code(Module *module, InstVector globals) {
    InstVector list = {0};
    VECTOR_START(module->scratch, list, module->input_words / 4);
    for (uint32_t i = 0; i < globals.count; i++)
        if (ir_is_live(globals.items[i])) VECTOR_PUSH(module->scratch, list, globals.items[i]);
    for (uint32_t i = 0; i < module->functions.count; i++) list_function(module, module->functions.items[i], &list);
    return list;
}

InstVector list_code(Module *module) { return list_with_code(module, (InstVector){0}); }
InstVector list_module(Module *module) { return list_with_code(module, module->globals); }

InstVector list_reached(Module *module, const Inst *entry_point, uint32_t mark) {
    InstVector list = {0};
    ir_ref(entry_point, 0)->mark = mark;
    list_function(module, ir_ref(entry_point, 0)->function, &list);
    for (uint32_t next = 0; next < list.count; next++) {
        const Inst *inst = list.items[next];
        for (uint32_t i = 0; i < inst->ref_count && !is_debug_use(module, inst); i++) {
            Inst *used = ir_ref(inst, i);
            if (used->block || used->mark == mark) continue;
            if (used->op == OpFunction || is_variable(used)) used->mark = mark;
            if (used->op == OpFunction) list_function(module, used->function, &list);
        }
    }
    return list;
}

Inst *rebuild(Module *module, Inst *inst, Refs refs, Literals literals) {
    Inst *fresh = ir_emit(module, inst, inst->op, inst->type, refs, literals);
    fresh->flags = inst->flags;
    fresh->annotations = inst->annotations;
    fresh->mark = inst->mark;
    fresh->note = inst->note;
    ir_replace(inst, fresh);
    if (fresh->op == OpFunctionCall) VECTOR_PUSH(module->arena, fresh->block->function->calls, fresh);
    return fresh;
}

Inst *add_access_bits(Module *module, Inst *access, uint32_t bits, Inst *scope) {
    Inst **refs = ARENA_ARRAY(module->scratch, Inst *, access->ref_count + 1U);
    memcpy(refs, access->refs, access->ref_count * sizeof(Inst *));
    refs[access->ref_count] = scope;
    access = rebuild(module, access, (Refs){refs, access->ref_count + (scope ? 1U : 0U)},
                     access->literal_count ? literals_from(access, 0) : LITERALS(0));
    ir_literals(access)[0] |= bits;
    return access;
}

Inst *copy_variable(Module *module, const Inst *variable, Inst *pointee) {
    Inst *copy = ir_clone(module, variable);
    copy->type = type_pointer(module, ir_literal(variable, 0), pointee);
    return ir_add_global(module, copy);
}

Inst *array_of(Module *module, const Inst *array, Inst *element) {
    const Refs refs = array->op == OpTypeArray ? REFS(element, ir_ref(array, 1)) : REFS(element);
    return type_declare(module, array->op, refs, NO_LITERALS);
}

void set_decoration(Module *module, Inst *inst, uint32_t decoration, uint32_t value) {
    decoration_remove(module, inst, NO_MEMBER, decoration);
    decoration_add(module, inst, NO_MEMBER, LITERALS(decoration, value));
}

void append_to_name(Module *module, Inst *inst, const char *suffix) {
    const char *name = name_of(module, inst, NO_MEMBER);
    if (!name || !*name) return;
    Text longer = {0};
    text_append(module->scratch, &longer, "%s%s", name, suffix);
    name_set(module, inst, NO_MEMBER, longer.items);
}

void remove_extension(Module *module, const char *name) {
    for (uint32_t i = 0; i < module->extensions.count; i++) {
        Inst *each = module->extensions.items[i];
        if (each->op == OpExtension && string_equals(literals_from(each, 0), name)) each->op = OpNop;
    }
}

void remove_capability(Module *module, uint32_t capability) {
    for (uint32_t i = 0; i < module->capabilities.count; i++) {
        Inst *each = module->capabilities.items[i];
        if (each->op == OpCapability && ir_literal(each, 0) == capability) each->op = OpNop;
    }
}

Inst *memory_model_of(Module *module) {
    for (uint32_t i = 0; i < module->settings.count; i++)
        if (module->settings.items[i]->op == OpMemoryModel) return module->settings.items[i];
    context_fail(module->context, HONE_ERROR_INVALID, "the module has no OpMemoryModel");
}
