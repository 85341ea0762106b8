// Reads and replaces the ViewID state and the dynamic-index masks in the metadata.
#include "dxil/psv.h"

#define VIEW_STATE_NAME "dx.viewIdState"

// The node whose value is the array of words.
static const Metadata *state_node(const Module *module) {
    return metadata_operand(module, metadata_operand(module, metadata_named(module, VIEW_STATE_NAME), 0), 0);
}

bool dxil_stores_view_state(const Module *module) {
    const DxilProgram *program = dxil_program(module);
    if (program->entry_count != 1 || (program->stage > DXIL_DOMAIN && program->stage != DXIL_MESH)) return false;
    // The state came with validator 1.1. DXC takes a module that names no version to be for 1.0.
    const Metadata *validator = metadata_operand(module, metadata_named(module, "dx.valver"), 0);
    return metadata_named(module, VIEW_STATE_NAME) ||
           metadata_integer(metadata_operand(module, validator, 0), 1) != 1 ||
           metadata_integer(metadata_operand(module, validator, 1), 0) != 0;
}

Literals dxil_view_state_in_metadata(Module *module) {
    if (!metadata_named(module, VIEW_STATE_NAME)) return NO_LITERALS;
    const Inst *array = metadata_value(state_node(module));
    if (array && array->op == OpConstantNull) return NO_LITERALS;
    bool valid = array && array->op == OpConstantComposite;
    const uint32_t count = valid ? array->ref_count : 0;
    uint32_t *words = ARENA_ARRAY(module->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) valid &= constant_index(array->refs[i], &words[i]);
    if (!valid) context_fail(module->context, HONE_ERROR_INVALID, VIEW_STATE_NAME " is not an array of words");
    return (Literals){words, count};
}

static uint64_t add_value(Module *module, Inst *value) {
    return metadata_add(module, (Metadata){.value = value, .code = METADATA_VALUE});
}

static Metadata tuple_of(Module *module, const uint64_t *operands, uint32_t count) {
    return metadata_record(module, METADATA_NODE, operands, count);
}

static void remove_state(Module *module) {
    DxilModule *dxil = dxil_of(module);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < dxil->named_metadata.count; i++)
        if (strcmp(dxil->named_metadata.items[i].name, VIEW_STATE_NAME) != 0)
            dxil->named_metadata.items[kept++] = dxil->named_metadata.items[i];
    dxil->named_metadata.count = kept;
}

// Returns NULL when the words are all zero, for then DXC stores none.
static Inst *state_array(Module *module, Literals words) {
    Inst **members = ARENA_ARRAY(module->arena, Inst *, words.count);
    uint32_t any = 0;
    for (uint32_t i = 0; i < words.count; i++) {
        members[i] = constant_u32(module, words.items[i]);
        any |= words.items[i];
    }
    if (!any) return NULL;
    Inst *type = dxil_type_array(module, members[0]->type, words.count);
    return ir_intern(module, OpConstantComposite, type, (Refs){members, words.count}, NO_LITERALS);
}

static void store_words(Module *module, Literals words) {
    DxilModule *dxil = dxil_of(module);
    Inst *array = state_array(module, words);
    const Metadata *node = state_node(module);
    const Inst *old = metadata_value(node);
    if (array && old && old->type->op == OpTypeArray) {
        // The new array takes the old one's place, so that the file keeps no trace of it.
        for (uint32_t i = 0; i < dxil->scope.constants.count; i++)
            if (dxil->scope.constants.items[i] == old) dxil->scope.constants.items[i] = array;
        dxil->metadata.items[node - dxil->metadata.items].value = array;
        return;
    }
    remove_state(module);
    if (!array) return;
    const uint64_t value = add_value(module, array), tuple = metadata_add(module, tuple_of(module, &value, 1));
    const NamedMetadata named = {VIEW_STATE_NAME, tuple_of(module, &tuple, 1)};
    VECTOR_PUSH(module->arena, dxil->named_metadata, named);
}

// A list of tags and values, in the order of its tags, with another mask. Returns 0 when it is empty.
static uint64_t properties_with_mask(Module *module, const Metadata *old, uint32_t mask) {
    Numbers list = {0};
    bool placed = !mask;
    for (uint32_t i = 0;; i += 2) {
        const bool at_end = i + 1 >= metadata_count(old);
        const uint64_t tag = at_end ? UINT64_MAX : metadata_integer(metadata_operand(module, old, i), 0);
        VECTOR_RESERVE(module->arena, list, 4);
        if (!placed && tag >= ELEMENT_DYNAMIC_MASK_TAG) {
            list.items[list.count++] = add_value(module, constant_u32(module, ELEMENT_DYNAMIC_MASK_TAG));
            list.items[list.count++] = add_value(module, constant_u32(module, mask));
            placed = true;
        }
        if (at_end) return list.count ? metadata_add(module, tuple_of(module, list.items, list.count)) : 0;
        if (tag == ELEMENT_DYNAMIC_MASK_TAG) continue;
        list.items[list.count++] = old->operands[i];
        list.items[list.count++] = old->operands[i + 1];
    }
}

// Equal nodes are shared, as between an input and an output, so each node on the way to a mask is copied.
static uint64_t signature_with_masks(Module *module, const Metadata *old, DxilSignature signature) {
    const Metadata list = tuple_of(module, old->operands, old->count);
    bool changed = false;
    for (uint32_t i = 0; i < signature.count; i++) {
        const Metadata *node = metadata_operand(module, old, i);
        const Metadata *properties = metadata_operand(module, node, ELEMENT_PROPERTIES);
        const uint32_t mask = signature.elements[i].dynamic_mask;
        if (metadata_count(node) <= ELEMENT_PROPERTIES ||
            metadata_integer(metadata_tagged(module, properties, ELEMENT_DYNAMIC_MASK_TAG), 0) == mask)
            continue;
        const Metadata element = tuple_of(module, node->operands, node->count);
        element.operands[ELEMENT_PROPERTIES] = properties_with_mask(module, properties, mask);
        list.operands[i] = metadata_add(module, element);
        changed = true;
    }
    return changed ? metadata_add(module, list) : 0;
}

static void store_masks(Module *module, const DxilEntry *entry) {
    const Metadata *node = metadata_operand(module, metadata_named(module, "dx.entryPoints"), 0);
    const Metadata *old = metadata_operand(module, node, ENTRY_SIGNATURES);
    if (!metadata_count(old)) return;
    const Metadata signatures = tuple_of(module, old->operands, old->count);
    bool changed = false;
    for (uint32_t kind = 0; kind < DXIL_SIGNATURE_KINDS; kind++) {
        const Metadata *list = metadata_operand(module, old, kind);
        const uint64_t made = metadata_count(list) ? signature_with_masks(module, list, entry->signatures[kind]) : 0;
        if (made) signatures.operands[kind] = made;
        changed |= made != 0;
    }
    if (changed) node->operands[ENTRY_SIGNATURES] = metadata_add(module, signatures);
}

void dxil_store_view_state(Module *module, Literals words) {
    DxilModule *dxil = dxil_of(module);
    store_words(module, words);
    store_masks(module, dxil->program.entries);
    psv_store(module, words);

    // The debug and reflection modules repeat the metadata, and DXC's disassembler shows theirs.
    static const char *const copies[] = {"ILDB", "STAT"};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        Part *part = container_find(&dxil->container, copies[i]);
        if (!part || !part_has_bitcode(part)) continue;
        Module *copy = part_read(module->context, part);
        store_words(copy, words);
        store_masks(copy, dxil->program.entries);
        container_set_bitcode(module->context, &dxil->container, part, bitcode_write(copy));
    }
}
