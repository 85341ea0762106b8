// Blocks of metadata, and debug locations.
#include "dxil/reader.h"

static bool is_node_record(uint32_t code) {
    return code == METADATA_NODE || code == METADATA_DISTINCT_NODE || code == METADATA_LOCATION ||
           (code >= METADATA_FIRST_DEBUG && code <= METADATA_LAST_DEBUG);
}

static void read_named(Reader *reader, BitBlock *block) {
    const char *name = take_string(reader, reader->module->arena);
    if (!reader_next(reader, block) || reader->bits.record.code != METADATA_NAMED_NODE)
        READER_FAIL(reader, "a metadata name has no nodes");
    const Record record = keep_record(reader);
    for (uint32_t i = 0; i < record.count; i++) record.operands[i]++;
    const NamedMetadata named = {name, {.operands = record.operands, .count = record.count, .code = METADATA_NODE}};
    VECTOR_PUSH(reader->module->arena, reader->dxil->named_metadata, named);
}

static Metadata read_node(Reader *reader) {
    Metadata node = {.count = reader->bits.record.count, .code = reader->bits.record.code};
    if (node.code == METADATA_STRING) {
        node.string = take_string(reader, reader->module->arena);
    } else if (node.code == METADATA_VALUE) {
        const Inst *type = take_type(reader);
        node.value = value_at(reader, take(reader));
        if (dxil_value_type(reader->module, node.value) != type) READER_FAIL(reader, "metadata has the wrong type");
    } else {
        if (!is_node_record(node.code)) reader_refuse(reader, "metadata of kind", node.code);
        node.operands = keep_record(reader).operands;
    }
    return node;
}

static void check_tuple(const Reader *reader, const Metadata *node) {
    for (uint32_t i = 0, count = metadata_count(node); i < count; i++)
        if (node->operands[i] > reader->dxil->metadata.count) READER_FAIL(reader, "metadata names an unknown node");
}

uint32_t metadata_in_module(Reader *reader, uint64_t id) {
    if (id < reader->shared_metadata) return (uint32_t)id;
    id -= reader->shared_metadata;
    if (id >= reader->local_metadata.count) READER_FAIL(reader, "metadata names an unknown node");
    LocalMetadata *local = &reader->local_metadata.items[id];
    if (!local->node) {
        Inst *value = value_at(reader, local->value);
        if (value->block) READER_FAIL(reader, "a metadata node holds a value that is not constant");
        local->node = metadata_add(reader->module, (Metadata){.value = value, .code = METADATA_VALUE});
    }
    return local->node - 1;
}

// DXC puts only values here. Clang also puts the nodes that one function alone uses, and those join the module's.
static void read_local_metadata(Reader *reader, BitBlock *block) {
    const uint32_t first = reader->dxil->metadata.count;
    while (reader_next(reader, block)) {
        const uint32_t code = reader->bits.record.code;
        LocalMetadata local = {0};
        if (code == METADATA_VALUE) {
            local.type = take_type(reader);
            local.value = (uint32_t)take(reader);
        } else if (code == METADATA_STRING || code == METADATA_NODE || code == METADATA_DISTINCT_NODE) {
            local.node = metadata_add(reader->module, read_node(reader));
        } else {
            reader_refuse(reader, "metadata in a function of kind", code);
        }
        VECTOR_PUSH(reader->scratch, reader->local_metadata, local);
    }
    for (uint32_t i = first; i < reader->dxil->metadata.count; i++) {
        const Metadata node = reader->dxil->metadata.items[i];
        for (uint32_t k = 0; k < metadata_count(&node); k++)
            if (node.operands[k]) node.operands[k] = metadata_in_module(reader, node.operands[k] - 1) + 1;
    }
}

void read_metadata(Reader *reader, BitBlock *block) {
    if (reader->function) {
        read_local_metadata(reader, block);
        return;
    }
    DxilModule *dxil = reader->dxil;
    const uint32_t first = dxil->metadata.count, first_named = dxil->named_metadata.count;
    while (reader_next(reader, block)) {
        if (reader->bits.record.code == METADATA_NAME) {
            read_named(reader, block);
        } else if (reader->bits.record.code == METADATA_KIND) {
            const Record kind = keep_record(reader);
            VECTOR_PUSH(reader->module->arena, dxil->metadata_kinds, kind);
        } else {
            const Metadata node = read_node(reader);
            VECTOR_PUSH(reader->module->arena, dxil->metadata, node);
        }
    }
    reader->shared_metadata = dxil->metadata.count;
    for (uint32_t i = first; i < dxil->metadata.count; i++) check_tuple(reader, &dxil->metadata.items[i]);
    for (uint32_t i = first_named; i < dxil->named_metadata.count; i++)
        check_tuple(reader, &dxil->named_metadata.items[i].nodes);
}

// The index plus one of the node in an operand of a debug record, if it is of the kind `code`; or else 0.
static uint32_t debug_operand(const DxilModule *dxil, const Metadata *node, uint32_t index, uint32_t code) {
    const uint64_t id = index < node->count ? node->operands[index] : 0;
    return id && id <= dxil->metadata.count && dxil->metadata.items[id - 1].code == code ? (uint32_t)id : 0;
}

static Inst *file_of_scope(Module *module, const Metadata *scope) {
    const DxilModule *dxil = dxil_of(module);
    if (scope->code < METADATA_SUBPROGRAM || scope->code > METADATA_LEXICAL_BLOCK_FILE) return NULL;
    const uint32_t file = debug_operand(dxil, scope, scope->code == METADATA_SUBPROGRAM ? 4 : 2, METADATA_FILE);
    const uint32_t name = file ? debug_operand(dxil, &dxil->metadata.items[file - 1], 1, METADATA_STRING) : 0;
    return name ? metadata_inst(module, name - 1) : NULL;
}

static Inst *take_scope(Reader *reader) {
    const uint64_t id = take(reader);
    if (!id) return NULL;
    if (id > reader->shared_metadata || !is_node_record(reader->dxil->metadata.items[id - 1].code))
        READER_FAIL(reader, "a debug location has an unknown scope");
    return metadata_inst(reader->module, (uint32_t)id - 1);
}

uint32_t read_location(Reader *reader) {
    Location location = {.line = (uint32_t)take(reader)};
    location.column = (uint32_t)take(reader);
    location.scope = take_scope(reader);
    location.inlined_at = take_scope(reader);
    if (location.line && location.scope)
        location.file = file_of_scope(reader->module, &reader->dxil->metadata.items[ir_literal(location.scope, 0)]);
    return location_add(reader->module, location);
}
