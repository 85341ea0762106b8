#include "ir/ir.h"

#include "analysis/cfg.h"
#include "ir/types.h"

Inst *ir_follow(Inst *replaced) {
    Inst *target = replaced->replacement;
    while (target->op == OpReplaced) target = target->replacement;
    while (replaced != target) {
        Inst *next = replaced->replacement;
        replaced->replacement = target;
        replaced = next;
    }
    return target;
}

Inst *pointer_root(Inst *pointer) {
    while (op_is_access_chain(pointer->op) || pointer->op == OpCopyObject) pointer = ir_ref(pointer, 0);
    return pointer;
}

Inst *phi_sole_value(const Inst *phi) {
    Inst *sole = NULL;
    Inst *undefined = NULL;
    for (uint32_t i = 0; i < phi_count(phi); i++) {
        Inst *value = phi_value(phi, i);
        if (value == phi || value == sole) continue;
        if (value->op == OpUndef)
            undefined = value;
        else if (sole)
            return NULL;
        else
            sole = value;
    }
    if (!sole) return undefined;
    const Block *home = sole->block;
    return !undefined || !home || (home != phi->block && block_dominates(home, phi->block)) ? sole : NULL;
}

Module *module_create(hone_context *context, Dialect dialect) {
    Module *module = ARENA_ARRAY(&context->arena, Module, 1);
    *module = (Module){
        .context = context, .arena = &context->arena, .scratch = &context->scratch, .dialect = dialect, .next_id = 1};
    arena_alloc(module->scratch, 0); // or else each pass would take the first chunk, and give it back
    module->no_type = ARENA_ZEROED(module->arena, Inst, 1);
    module->no_type->type = module->no_type;
    VECTOR_START(module->arena, module->annotations, 48);
    VECTOR_START(module->arena, module->locations, 1);
    VECTOR_PUSH(module->arena, module->annotations, (Annotation){0});
    VECTOR_PUSH(module->arena, module->locations, (Location){0});
    return module;
}

Function *function_create(Module *module, Inst *inst) {
    Function *function = ARENA_ARRAY(module->arena, Function, 1);
    *function = (Function){.inst = inst, .index = module->functions.count};
    VECTOR_START(module->arena, function->blocks, 4);
    VECTOR_START(module->arena, function->order, 4);
    VECTOR_START(module->arena, function->preds, 8);
    inst->function = function;
    VECTOR_PUSH(module->arena, module->functions, function);
    return function;
}

static void *take_from_block_pool(Module *module, uint32_t size) {
    if (module->block_pool_room < size) {
        module->block_pool_room = (module->block_count < 512 ? module->block_count / 4 + 1 : 128) * size;
        module->block_pool = arena_alloc(module->arena, module->block_pool_room);
    }
    module->block_pool_room -= size;
    module->block_pool += size;
    return module->block_pool - size;
}

static Block *start_block(Module *module, Block *block, Function *function, Inst *label) {
    module->block_count++;
    *block = (Block){.label = label, .function = function, .index = NOT_ORDERED};
    return label->block = block;
}

Block *block_for_label(Module *module, Function *function, Inst *label) {
    return start_block(module, take_from_block_pool(module, sizeof(Block)), function, label);
}

Block *block_create(Module *module, Function *function) {
    Inst *label = take_from_block_pool(module, sizeof(Inst) + sizeof(Block));
    *label = (Inst){.type = module->no_type, .op = OpLabel, .id = module->next_id++};
    return start_block(module, (Block *)(label + 1), function, label);
}

void ir_fail_operand_count(Module *module) {
    context_fail(module->context, HONE_ERROR_LIMIT, "an instruction would pass the limit of 65535 words");
}

Inst *ir_create(Module *module, uint32_t op, Inst *type, Refs refs, Literals literals) {
    Inst *inst = ir_allocate(module, op, type, refs.count, literals.count);
    for (uint32_t i = 0; i < refs.count; i++) inst->refs[i] = ir_resolve(refs.items[i]);
    uint32_t *words = ir_literals(inst);
    for (uint32_t i = 0; i < literals.count; i++) words[i] = literals.items[i];
    return inst;
}

Inst *ir_emit(Module *module, Inst *position, uint32_t op, Inst *type, Refs refs, Literals literals) {
    Inst *inst = ir_create(module, op, type, refs, literals);
    inst->location = position->location;
    ir_insert_before(position, inst);
    return inst;
}

Inst *ir_clone(Module *module, const Inst *inst) {
    Inst *copy = ir_create(module, inst->op, inst->type, refs_from(inst, 0), literals_from(inst, 0));
    copy->flags = inst->flags;
    copy->location = inst->location;
    copy->annotations = inst->annotations;
    return copy;
}

Inst *phi_widen(Module *module, Inst *phi, uint32_t extra) {
    Inst *wider = ir_allocate(module, OpPhi, phi->type, phi->ref_count + 2 * extra, 0);
    memcpy(wider, phi, sizeof(Inst) + phi->ref_count * sizeof(Inst *));
    ir_insert_before(phi, wider);
    ir_replace(phi, wider);
    return wider;
}

Inst *ir_add_local(Module *module, Function *function, Inst *pointee) {
    Inst *type = type_pointer(module, StorageClassFunction, pointee);
    Inst *variable = ir_create(module, OpVariable, type, NO_REFS, LITERALS(StorageClassFunction));
    ir_insert_before(function->entry->first, variable);
    return variable;
}

Inst *ir_add_temporary(Module *module, Function *function, Inst *pointee) {
    Inst *variable = ir_add_local(module, function, pointee);
    variable->flags = FLAG_TEMPORARY;
    return variable;
}

Inst *ir_emit_load(Module *module, Inst *position, Inst *pointer) {
    return ir_emit(module, position, OpLoad, type_pointee(pointer->type), REFS(pointer), NO_LITERALS);
}

void ir_emit_store(Module *module, Inst *position, Inst *pointer, Inst *value) {
    ir_emit(module, position, OpStore, NULL, REFS(pointer, value), NO_LITERALS);
}

void ir_count_growth(Module *module, uint64_t instructions) {
    const uint32_t limit = module->context->limits.instructions;
    if (instructions > limit - module->growth)
        context_fail(module->context, HONE_ERROR_LIMIT,
                     "inlining and unrolling would create more than the limit of %u instructions", limit);
    module->growth += (uint32_t)instructions;
}
