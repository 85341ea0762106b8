#include "legal/places.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"

Inst *index_value(Module *module, Index index) {
    // Front ends number members with signed constants, and chains that agree with theirs can be merged.
    if (index.value) return index.value;
    return constant_scalar(module, type_int(module, 32, module->dialect == DIALECT_SPIRV), index.number);
}

Inst *emit_as_u32(Module *module, Inst *position, Inst *value) {
    Inst *type = type_int(module, 32, false);
    uint32_t number = 0;
    if (constant_index(value, &number)) return constant_u32(module, number);
    if (value->type == type) return value;
    return ir_emit(module, position, type_width(value->type) == 32 ? OpBitcast : OpUConvert, type, REFS(value),
                   NO_LITERALS);
}

const char *quoted_name(Module *module, const Inst *inst) {
    const char *name = name_of(module, inst, NO_MEMBER);
    Text text = {0};
    if (name && *name)
        text_append(module->arena, &text, "'%s'", name);
    else
        text_append(module->arena, &text, "%%%u", inst->id);
    return text.items;
}

bool place_prepend(Place *place, Index index) {
    if (place->depth == MAX_PLACE_DEPTH) return false;
    memmove(place->path + 1, place->path, place->depth++ * sizeof(Index));
    place->path[0] = index;
    return true;
}

bool place_append(Place *place, const Place *tail) {
    if (place->depth + tail->depth > MAX_PLACE_DEPTH) return false;
    for (uint32_t i = 0; i < tail->depth; i++) place->path[place->depth++] = tail->path[i];
    place->flags |= tail->flags;
    return true;
}

bool place_undo_extract(Place *place) {
    const Inst *extract = place->root;
    place->root = ir_ref(extract, 0);
    if (extract->op == OpVectorExtractDynamic) return place_prepend(place, index_of(ir_ref(extract, 1)));
    for (uint32_t i = extract->literal_count; i-- > 0;)
        if (!place_prepend(place, index_known(ir_literal(extract, i)))) return false;
    return true;
}

bool place_undo_chains(Place *place) {
    while (op_is_access_chain(place->root->op) || place->root->op == OpCopyObject) {
        const Inst *chain = place->root;
        for (uint32_t i = chain->ref_count; i-- > 1;)
            if (!place_prepend(place, index_of(ir_ref(chain, i)))) return false;
        place->flags |= chain->flags & FLAG_NON_UNIFORM;
        place->root = ir_ref(chain, 0);
    }
    return true;
}

void place_drop(Place *place, uint32_t count) {
    place->depth = (uint16_t)(place->depth - count);
    memmove(place->path, place->path + count, place->depth * sizeof(Index));
}

bool place_equal(const Place *a, const Place *b) {
    if (a->root != b->root || a->depth != b->depth) return false;
    for (uint32_t i = 0; i < a->depth; i++)
        if (!index_equal(a->path[i], b->path[i])) return false;
    return true;
}

bool place_of_pointer(Inst *pointer, Place *place) {
    place->root = pointer;
    place->depth = place->flags = 0;
    return place_undo_chains(place);
}

Inst *place_type(const Place *place) {
    Inst *type = place->root->type->op == OpTypePointer ? type_pointee(place->root->type) : place->root->type;
    for (uint32_t i = 0; type && i < place->depth; i++) {
        // An index past the end of an array is the shader's own affair.
        if (type->op == OpTypeStruct && !place->path[i].known) return NULL;
        type = type_member(type, type->op == OpTypeStruct ? place->path[i].number : 0);
    }
    return type;
}

Inst *place_emit_pointer(Module *module, Inst *position, const Place *place) {
    if (!place->depth) return place->root;
    Inst *operands[MAX_PLACE_DEPTH + 1] = {place->root};
    for (uint32_t i = 0; i < place->depth; i++) operands[i + 1] = index_value(module, place->path[i]);
    Inst *type = type_pointer(module, type_storage_class(place->root->type), place_type(place));
    Inst *chain = ir_emit(module, position, OpAccessChain, type, (Refs){operands, place->depth + 1U}, NO_LITERALS);
    chain->flags |= place->flags;
    return chain;
}

Inst *place_emit_load(Module *module, Inst *position, const Place *place) {
    Inst *pointer = place_emit_pointer(module, position, place);
    Inst *load = ir_emit(module, position, OpLoad, type_pointee(pointer->type), REFS(pointer), NO_LITERALS);
    if (load->type->flags & FLAG_OPAQUE) load->flags |= place->flags;
    return load;
}

static Local *meet_operand(Module *module, const Locals *locals, Inst *operand) {
    if (operand->op != OpVariable || operand->mark == locals->mark) return locals_find(locals, operand);
    operand->mark = locals->mark;
    operand->note.data = NULL;
    const Promotion which = locals->which;
    if (!is_local_variable(operand, which.privates) || (which.wanted && !which.wanted(operand))) return NULL;
    Local *local = ARENA_ZEROED(module->scratch, Local, 1);
    local->variable = operand;
    return operand->note.data = local;
}

static void note_uses(Module *module, Locals *locals, Inst *inst, uint32_t position) {
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Local *local = meet_operand(module, locals, ir_ref(inst, i));
        if (!local) continue;
        if (i == 0 && inst->op == OpLoad) {
            if (!local->loads.count) VECTOR_PUSH(module->scratch, locals->loaded, local);
            VECTOR_PUSH(module->scratch, local->loads, inst);
            inst->note.number = position;
        } else if (i == 0 && inst->op == OpStore) {
            VECTOR_PUSH(module->scratch, local->stores, inst);
            inst->note.number = position;
        } else if (i == 0 && (op_is_access_chain(inst->op) || inst->op == OpCopyObject)) {
            inst->mark = locals->mark;
            inst->note.data = local;
        } else if (!op_has(inst->op, TRAIT_DEBUG)) {
            local->escapes = true;
        }
    }
}

Locals locals_collect(Module *module, Function *function, Promotion which) {
    Locals locals = {.which = which, .mark = ir_new_mark(module)};
    cfg_update(module, function);
    // Phis come last, since a chain may reach one along a back edge.
    for (uint32_t i = 0, position = 0; i < function->order.count; i++)
        for (Inst *inst = function->order.items[i]->first; inst; inst = inst->next)
            if (inst->op != OpPhi && !is_arithmetic(inst)) note_uses(module, &locals, inst, position++);
    for (uint32_t i = 0; i < function->order.count; i++)
        for (Inst *phi = function->order.items[i]->first; phi && phi->op == OpPhi; phi = phi->next)
            if (phi->type->op == OpTypePointer) note_uses(module, &locals, phi, 0);
    return locals;
}
