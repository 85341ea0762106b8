// Writes the module's block, in the order that LLVM does.
#include "dxil/writer.h"

void emit(Writer *writer, const BitBlock *block, uint32_t code) {
    if (!writer->numbering)
        bits_write(&writer->bits, block, (Record){writer->operands.items, writer->operands.count, code});
    writer->operands.count = 0;
}

BitBlock begin_block(Writer *writer, const BitBlock *outer, uint32_t id) {
    if (writer->numbering) return (BitBlock){.id = id};
    const bool is_wide = id == BLOCK_TYPES || id == BLOCK_CONSTANTS || id == BLOCK_FUNCTION || id == BLOCK_SYMBOLS;
    BitBlock block = bits_begin(&writer->bits, outer, id, is_wide ? 4 : 3);
    if (outer->id == BLOCK_MODULE && id != BLOCK_METADATA)
        bits_define(&writer->bits, &block, writer->dxil->own_abbreviations[id]);
    return block;
}

void end_block(Writer *writer, const BitBlock *block) {
    if (!writer->numbering) bits_end(&writer->bits, block);
}

static void put_string(Writer *writer, const char *string, size_t length) {
    for (size_t i = 0; i < length; i++) put(writer, (uint8_t)string[i]);
}

static void put_record(Writer *writer, Record record) {
    for (uint32_t i = 0; i < record.count; i++) put(writer, record.operands[i]);
}

static void write_records(Writer *writer, const BitBlock *block, Records records) {
    for (uint32_t i = 0; i < records.count; i++) {
        put_record(writer, records.items[i]);
        emit(writer, block, records.items[i].code);
    }
}

static void write_kept_block(Writer *writer, const BitBlock *outer, uint32_t id, Records records) {
    if (!records.count) return;
    const BitBlock block = begin_block(writer, outer, id);
    write_records(writer, &block, records);
    end_block(writer, &block);
}

// ---- Types ----

static uint32_t member_type_count(const Inst *type) { return type->op == OpTypeArray ? 1 : type->ref_count; }

uint32_t type_number(Writer *writer, Inst *type) {
    InstVector path = {0};
    if (!is_numbered(writer, type)) VECTOR_PUSH(writer->module->scratch, path, type);
    while (path.count) {
        Inst *top = VECTOR_LAST(path);
        const uint32_t before = path.count;
        for (uint32_t i = 0; i < member_type_count(top); i++)
            if (!is_numbered(writer, top->refs[i])) VECTOR_PUSH(writer->module->scratch, path, top->refs[i]);
        if (path.count > before) continue;
        path.count--;
        if (is_numbered(writer, top)) continue;
        set_number(top, writer->module_mark, writer->types.count);
        VECTOR_PUSH(writer->module->scratch, writer->types, top);
    }
    return (uint32_t)type->note.number;
}

static uint32_t address_space_of(const Inst *pointer_type) {
    const uint32_t storage_class = type_storage_class(pointer_type);
    if (storage_class >= DXIL_ADDRESS_SPACE_BASE) return storage_class - DXIL_ADDRESS_SPACE_BASE;
    return storage_class == StorageClassWorkgroup ? 3 : 0;
}

// Puts what comes before the types of its members, and returns the code.
static uint32_t put_type_header(Writer *writer, const Inst *type) {
    switch (type->op) {
    case OpTypeVoid: return TYPE_VOID;
    case OpDxilTypeLabel: return TYPE_LABEL;
    case OpDxilTypeMetadata: return TYPE_METADATA;
    case OpTypePointer: return TYPE_POINTER;
    case OpTypeFloat:
        if (type_width(type) == 16) return TYPE_HALF;
        return type_width(type) == 32 ? TYPE_FLOAT : TYPE_DOUBLE;
    case OpTypeBool: put(writer, 1); return TYPE_INTEGER;
    case OpTypeArray: put(writer, type_member_count(type)); return TYPE_ARRAY;
    default: put(writer, ir_literal(type, 0));
    }
    switch (type->op) {
    case OpTypeInt: return TYPE_INTEGER;
    case OpTypeVector: return TYPE_VECTOR;
    case OpTypeFunction: return TYPE_FUNCTION;
    case OpTypeOpaque: return TYPE_OPAQUE;
    default: return ir_literal(type, 1) ? TYPE_NAMED_STRUCT : TYPE_LITERAL_STRUCT;
    }
}

static void write_types(Writer *writer, const BitBlock *outer) {
    const BitBlock block = begin_block(writer, outer, BLOCK_TYPES);
    put(writer, writer->types.count);
    emit(writer, &block, TYPE_COUNT);
    for (uint32_t t = 0; t < writer->types.count; t++) {
        const Inst *type = writer->types.items[t];
        const char *name = name_of(writer->module, type, NO_MEMBER);
        if (name) {
            put_string(writer, name, strlen(name));
            emit(writer, &block, TYPE_NAME);
        }
        const uint32_t code = put_type_header(writer, type);
        for (uint32_t i = 0; i < member_type_count(type); i++) put(writer, type_number(writer, type->refs[i]));
        if (code == TYPE_POINTER) put(writer, address_space_of(type));
        emit(writer, &block, code);
    }
    end_block(writer, &block);
}

// ---- Globals, metadata and names ----

static void write_globals(Writer *writer, const BitBlock *block) {
    const DxilModule *dxil = writer->dxil;
    for (uint32_t i = 0; i < dxil->variables.count; i++) {
        const Inst *variable = dxil->variables.items[i].inst;
        put_record(writer, dxil->variables.items[i].record);
        uint64_t *operands = writer->operands.items;
        const bool is_explicit = operands[VARIABLE_FLAGS] & VARIABLE_EXPLICIT_TYPE;
        operands[GLOBAL_TYPE] = type_number(writer, is_explicit ? type_pointee(variable->type) : variable->type);
        if (variable->ref_count) operands[VARIABLE_INITIALIZER] = value_number(writer, ir_ref(variable, 0)) + 1;
        emit(writer, block, MODULE_VARIABLE);
    }
    for (uint32_t i = 0; i < dxil->functions.count; i++) {
        put_record(writer, dxil->functions.items[i].record);
        writer->operands.items[GLOBAL_TYPE] = type_number(writer, writer->module->functions.items[i]->inst->refs[0]);
        emit(writer, block, MODULE_FUNCTION);
    }
}

void put_typed_value(Writer *writer, Inst *value) {
    put(writer, type_number(writer, dxil_value_type(writer->module, value)));
    put(writer, value_number(writer, value));
}

static void write_metadata(Writer *writer, const BitBlock *outer) {
    const DxilModule *dxil = writer->dxil;
    BitBlock block = begin_block(writer, outer, BLOCK_METADATA);
    if (!writer->numbering) bits_define(&writer->bits, &block, dxil->own_abbreviations[BLOCK_METADATA]);
    for (uint32_t i = 0; i < dxil->metadata.count; i++) {
        const Metadata *node = &dxil->metadata.items[i];
        if (node->code == METADATA_VALUE)
            put_typed_value(writer, node->value);
        else if (writer->numbering)
            continue;
        else if (node->code == METADATA_STRING)
            put_string(writer, node->string, node->count);
        else
            put_record(writer, (Record){node->operands, node->count, node->code});
        emit(writer, &block, node->code);
    }
    for (uint32_t i = 0; i < dxil->named_metadata.count; i++) {
        const NamedMetadata *named = &dxil->named_metadata.items[i];
        put_string(writer, named->name, strlen(named->name));
        emit(writer, &block, METADATA_NAME);
        for (uint32_t n = 0; n < named->nodes.count; n++) put(writer, named->nodes.operands[n] - 1);
        emit(writer, &block, METADATA_NAMED_NODE);
    }
    end_block(writer, &block);
}

// A pass may have removed the value that a name or use list is about.
static bool is_written(const Writer *writer, const Inst *value) {
    return ir_is_live(value) && is_numbered(writer, value);
}

void write_symbols(Writer *writer, const BitBlock *outer, const DxilScope *scope) {
    BitBlock block = {0};
    for (uint32_t i = 0; !writer->numbering && i < scope->named.count; i++) {
        Inst *value = scope->named.items[i];
        const char *name = is_written(writer, value) ? name_of(writer->module, value, NO_MEMBER) : NULL;
        if (!name) continue;
        if (!block.id) block = begin_block(writer, outer, BLOCK_SYMBOLS);
        put(writer, value_number(writer, value));
        put_string(writer, name, strlen(name));
        emit(writer, &block, value->op == OpLabel ? ABOUT_BLOCK : ABOUT_VALUE);
    }
    if (block.id) end_block(writer, &block);
}

// LLVM ignores a list whose length is no longer the number of uses.
void write_use_lists(Writer *writer, const BitBlock *outer, const DxilScope *scope) {
    if (!scope->use_lists.count || writer->numbering) return;
    const BitBlock block = begin_block(writer, outer, BLOCK_USE_LISTS);
    for (uint32_t i = 0; i < scope->use_lists.count; i++) {
        const UseList *list = &scope->use_lists.items[i];
        if (!is_written(writer, list->value)) continue;
        put_record(writer, list->record);
        VECTOR_LAST(writer->operands) = value_number(writer, list->value);
        emit(writer, &block, list->record.code);
    }
    end_block(writer, &block);
}

static void write_module(Writer *writer, BitBlock *block) {
    DxilModule *dxil = writer->dxil;
    writer->scope = &dxil->scope;
    writer->function_mark = writer->module_mark;
    write_globals(writer, block);
    // Metadata may add to the constants, which come before it.
    if (writer->numbering) write_metadata(writer, block);
    write_constants(writer, block, &dxil->scope);
    if (!writer->numbering) write_metadata(writer, block);
    write_kept_block(writer, block, BLOCK_METADATA, dxil->metadata_kinds);
    write_symbols(writer, block, &dxil->scope);
    write_use_lists(writer, block, &dxil->scope);
    for (uint32_t i = 0; i < writer->module->functions.count; i++)
        if (writer->module->functions.items[i]->entry)
            write_function(writer, block, writer->module->functions.items[i]);
}

static void number_module(Writer *writer) {
    Module *module = writer->module;
    DxilModule *dxil = writer->dxil;
    writer->numbering = true;
    writer->function_mark = writer->module_mark = ir_new_mark(module);
    for (uint32_t i = 0; i < dxil->types.count; i++) type_number(writer, dxil->types.items[i]);
    for (uint32_t i = 0; i < dxil->variables.count; i++)
        set_number(dxil->variables.items[i].inst, writer->module_mark, writer->next_value++);
    for (uint32_t i = 0; i < module->functions.count; i++) {
        set_number(module->functions.items[i]->inst, writer->module_mark, writer->next_value++);
        if (module->functions.items[i]->entry) restore_function(module, module->functions.items[i]);
    }
    number_constants(writer, &dxil->scope);
    write_module(writer, &(BitBlock){.id = BLOCK_MODULE});
    writer->numbering = false;
}

Bytes bitcode_write(Module *module) {
    DxilModule *dxil = dxil_of(module);
    const ArenaMark mark = arena_mark(module->scratch);
    Writer writer = {.module = module, .dxil = dxil};
    number_module(&writer);

    const BitBlock top = bits_start(&writer.bits, module->arena, &dxil->info);
    BitBlock block = begin_block(&writer, &top, BLOCK_MODULE);
    put(&writer, 1);
    emit(&writer, &block, MODULE_VERSION);
    bits_write_info(&writer.bits, &block);
    write_kept_block(&writer, &block, BLOCK_ATTRIBUTE_GROUPS, dxil->attribute_groups);
    write_kept_block(&writer, &block, BLOCK_ATTRIBUTE_LISTS, dxil->attribute_lists);
    write_types(&writer, &block);
    write_records(&writer, &block, dxil->settings);
    bits_define(&writer.bits, &block, dxil->own_abbreviations[BLOCK_MODULE]);
    write_module(&writer, &block);
    end_block(&writer, &block);
    arena_release(module->scratch, mark);
    return bits_finish(&writer.bits);
}
