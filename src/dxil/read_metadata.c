// Blocks of metadata, debug locations and embedded source.
#include "dxil/reader.h"

enum { SOURCE_LANGUAGE_HLSL = 5, SOURCE_PIECE = 200000 };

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

static void read_local_metadata(Reader *reader, BitBlock *block) {
    while (reader_next(reader, block)) {
        if (reader->bits.record.code != METADATA_VALUE)
            reader_refuse(reader, "metadata in a function of kind", reader->bits.record.code);
        Inst *type = take_type(reader);
        const LocalMetadata local = {type, (uint32_t)take(reader)};
        VECTOR_PUSH(reader->scratch, reader->local_metadata, local);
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
    if (id > reader->dxil->metadata.count || !is_node_record(reader->dxil->metadata.items[id - 1].code))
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

// An instruction holds only so many words, so a long file goes on in OpSourceContinued.
static void add_source(Module *module, Inst *file, const Metadata *text) {
    for (size_t start = 0; start < text->count; start += SOURCE_PIECE) {
        const size_t length = text->count - start < SOURCE_PIECE ? text->count - start : SOURCE_PIECE;
        const uint32_t is_first = !start, header = 2 * is_first, words = (uint32_t)length / 4 + 1;
        Inst *piece = ir_allocate(module, is_first ? OpSource : OpSourceContinued, NULL, is_first, header + words);
        uint32_t *literals = memset(ir_literals(piece), 0, (header + words) * sizeof(uint32_t));
        if (is_first) {
            piece->refs[0] = file;
            literals[0] = SOURCE_LANGUAGE_HLSL;
        }
        for (size_t i = 0; i < length; i++)
            literals[header + i / 4] |= (uint32_t)(uint8_t)text->string[start + i] << i % 4 * 8;
        VECTOR_PUSH(module->arena, module->sources, piece);
    }
}

void sources_read(Module *module) {
    const Metadata *files = metadata_named(module, "dx.source.contents");
    if (!files) files = metadata_named(module, "llvm.dbg.contents");
    for (uint32_t i = 0; i < metadata_count(files); i++) {
        const Metadata *file = metadata_operand(module, files, i);
        const Metadata *name = metadata_operand(module, file, 0), *text = metadata_operand(module, file, 1);
        if (!metadata_string(name) || !metadata_string(text) || !name->inst || name->inst->note.inst) continue;
        name->inst->note.inst = name->inst; // once for each file, and only for those that a location names
        add_source(module, name->inst, text);
    }
}
