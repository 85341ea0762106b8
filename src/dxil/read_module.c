// The module's block: attributes, globals and names. Function bodies wait until all else is known.
#include "dxil/reader.h"

enum { ATTRIBUTE_PLAIN = 0, ATTRIBUTE_NUMBER = 1, ATTRIBUTE_READ_NONE = 20, ATTRIBUTE_READ_ONLY = 21 };

enum { TYPICAL_VALUE_BYTES = 4 }; // a little less than DXC spends on one, so that their table seldom grows

typedef struct Body {
    BitBlock block;
    uint64_t start;
} Body;

typedef VECTOR(Body) Bodies;

void reader_refuse(const Reader *reader, const char *what, uint64_t number) {
    context_fail(reader->module->context, HONE_ERROR_UNSUPPORTED, "%s has %s %llu, which DXIL does not allow",
                 reader->bits.subject, what, (unsigned long long)number);
}

char *take_string(Reader *reader, Arena *arena) {
    const uint32_t length = operands_left(reader);
    const uint64_t *characters = reader->bits.record.operands + reader->taken;
    char *string = ARENA_ARRAY(arena, char, (size_t)length + 1);
    for (uint32_t i = 0; i < length; i++) string[i] = (char)characters[i];
    string[length] = '\0';
    return string;
}

Record keep_record(Reader *reader) {
    Record record = reader->bits.record;
    record.operands = arena_copy(reader->module->arena, record.operands, record.count * sizeof(uint64_t));
    return record;
}

Inst *value_at(Reader *reader, uint64_t id) {
    if (id >= reader->values.count || !reader->values.items[id]) READER_FAIL(reader, "a value is not defined");
    return reader->values.items[id];
}

static Inst *take_subject(Reader *reader, uint64_t id) {
    const uint32_t code = reader->bits.record.code;
    if (code != ABOUT_VALUE && code != ABOUT_BLOCK) reader_refuse(reader, "a symbol or use list of kind", code);
    return code == ABOUT_BLOCK ? label_at(reader, id) : value_at(reader, id);
}

void read_symbols(Reader *reader, BitBlock *block, DxilScope *scope) {
    while (reader_next(reader, block)) {
        Inst *value = take_subject(reader, take(reader));
        const bool is_global = value->op == OpFunction || (value->op == OpVariable && !value->block);
        if (reader->function ? !value->block : !is_global) READER_FAIL(reader, "a name is for the wrong kind of value");
        if (value->mark == reader->expression_mark) READER_FAIL(reader, "a value has two names");
        value->mark = reader->expression_mark;
        name_set(reader->module, value, NO_MEMBER, take_string(reader, reader->scratch));
        VECTOR_PUSH(reader->module->arena, scope->named, value);
    }
}

void read_use_lists(Reader *reader, BitBlock *block, DxilScope *scope) {
    while (reader_next(reader, block)) {
        const Record record = keep_record(reader);
        if (record.count < 3) READER_FAIL(reader, "a use list is too short");
        const UseList list = {take_subject(reader, record.operands[record.count - 1]), record};
        VECTOR_PUSH(reader->module->arena, scope->use_lists, list);
    }
}

static void keep_records(Reader *reader, BitBlock *block, Records *records) {
    while (reader_next(reader, block)) {
        const Record record = keep_record(reader);
        VECTOR_PUSH(reader->module->arena, *records, record);
    }
}

static void read_variable(Reader *reader) {
    Module *module = reader->module;
    const Record record = keep_record(reader);
    if (record.count < VARIABLE_MIN_OPERANDS) READER_FAIL(reader, "a variable has too few operands");
    Inst *type = take_type(reader);
    const uint64_t flags = record.operands[VARIABLE_FLAGS];
    if (flags >> 2 >= DXIL_ADDRESS_SPACE_BASE) reader_refuse(reader, "address space", flags >> 2);
    if (flags & VARIABLE_EXPLICIT_TYPE) type = type_pointer(module, dxil_storage_class((uint32_t)(flags >> 2)), type);
    if (!type_pointee(type) || !type_holds_values(type_pointee(type))) READER_FAIL(reader, "a variable has a bad type");

    const bool defined = record.operands[VARIABLE_INITIALIZER] != 0;
    Inst *variable = ir_allocate(module, OpVariable, type, defined, 1);
    const uint32_t unshared = defined ? StorageClassPrivate : StorageClassUniform;
    ir_literals(variable)[0] = type_storage_class(type) == StorageClassWorkgroup ? StorageClassWorkgroup : unshared;
    VECTOR_PUSH(module->arena, reader->dxil->variables, (DxilVariable){ir_add_global(module, variable), record});
    define_value(reader, variable);
}

Function *dxil_add_function(Module *module, Inst *type, Record record) {
    VECTOR_PUSH(module->arena, dxil_of(module)->functions, (DxilFunction){.record = record, .call_op = OpFunctionCall});
    return function_create(module, ir_create(module, OpFunction, type->refs[0], REFS(type), LITERALS(0)));
}

static void read_function_header(Reader *reader) {
    const Record record = keep_record(reader);
    if (record.count < FUNCTION_MIN_OPERANDS) READER_FAIL(reader, "a function has too few operands");
    Inst *type = take_type(reader);
    if (type_pointee(type)) type = type_pointee(type);
    if (type->op != OpTypeFunction) READER_FAIL(reader, "a function has a bad type");
    // Its prologue, prefix and personality would be value numbers, which the writer does not keep.
    static const uint32_t value_operands[] = {10, 13, 14};
    for (size_t i = 0; i < COUNT_OF(value_operands); i++)
        if (value_operands[i] < record.count && record.operands[value_operands[i]])
            reader_refuse(reader, "a function with data in operand", value_operands[i]);
    define_value(reader, dxil_add_function(reader->module, type, record)->inst);
}

static void read_module_record(Reader *reader) {
    const uint32_t code = reader->bits.record.code;
    reader->taken = 0;
    if (code == MODULE_VARIABLE) {
        read_variable(reader);
    } else if (code == MODULE_FUNCTION) {
        read_function_header(reader);
    } else if (code == MODULE_VERSION) {
        reader->version = take(reader);
        if (reader->version > 1) reader_refuse(reader, "bitcode version", reader->version);
    } else {
        if (code == MODULE_ALIAS) reader_refuse(reader, "an alias, value", reader->values.count);
        if (code == MODULE_PURGE_VALUES) reader_refuse(reader, "a module record of kind", code);
        const Record record = keep_record(reader);
        VECTOR_PUSH(reader->module->arena, reader->dxil->settings, record);
    }
}

static void read_inner_block(Reader *reader, BitBlock *block, Bodies *bodies) {
    DxilModule *dxil = reader->dxil;
    switch (block->id) {
    case BLOCK_INFO: bits_read_info(&reader->bits, block); return;
    case BLOCK_ATTRIBUTE_GROUPS: keep_records(reader, block, &dxil->attribute_groups); break;
    case BLOCK_ATTRIBUTE_LISTS: keep_records(reader, block, &dxil->attribute_lists); break;
    case BLOCK_TYPES: read_types(reader, block); break;
    case BLOCK_CONSTANTS: read_constants(reader, block, &dxil->scope); break;
    case BLOCK_METADATA: read_metadata(reader, block); break;
    case BLOCK_SYMBOLS: read_symbols(reader, block, &dxil->scope); break;
    case BLOCK_USE_LISTS: read_use_lists(reader, block, &dxil->scope); break;
    case BLOCK_FUNCTION:
        VECTOR_PUSH(reader->scratch, *bodies, (Body){*block, reader->bits.position});
        bits_skip(&reader->bits, block);
        return;
    default: reader_refuse(reader, "a block of kind", block->id);
    }
    if (!dxil->own_abbreviations[block->id].count) dxil->own_abbreviations[block->id] = block->own;
}

// A group is its id, what it is about, and its attributes, of which those that are strings come last.
static DxilMemoryEffect group_effect(Record group) {
    if (group.count < 2 || group.operands[1] != UINT32_MAX) return DXIL_MAY_WRITE;
    for (uint32_t i = 2; i + 1 < group.count && group.operands[i] <= ATTRIBUTE_NUMBER; i += 2) {
        if (group.operands[i + 1] == ATTRIBUTE_READ_NONE) return DXIL_NO_MEMORY;
        if (group.operands[i + 1] == ATTRIBUTE_READ_ONLY) return DXIL_READS_ONLY;
        i += group.operands[i] != ATTRIBUTE_PLAIN;
    }
    return DXIL_MAY_WRITE;
}

// Returns the effect of each attribute list, by its number from 1.
static DxilMemoryEffect *list_effects(Reader *reader) {
    const Records groups = reader->dxil->attribute_groups, lists = reader->dxil->attribute_lists;
    DxilMemoryEffect *of_group = ARENA_ZEROED(reader->scratch, DxilMemoryEffect, (size_t)groups.count + 1);
    DxilMemoryEffect *of_list = ARENA_ZEROED(reader->scratch, DxilMemoryEffect, (size_t)lists.count + 1);
    for (const Record *group = groups.items; groups.count && group < groups.items + groups.count; group++)
        if (group->count && group->operands[0] <= groups.count) of_group[group->operands[0]] = group_effect(*group);
    for (uint32_t i = 0; i < lists.count; i++) {
        for (uint32_t g = 0; g < lists.items[i].count; g++) {
            const uint64_t id = lists.items[i].operands[g];
            if (id <= groups.count && of_group[id] != DXIL_MAY_WRITE) of_list[i + 1] = of_group[id];
        }
    }
    return of_list;
}

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

static uint32_t call_op_for(const char *name) {
    if (starts_with(name, "dx.op.")) return OpDxilOperation;
    if (starts_with(name, "llvm.lifetime.")) return OpDxilLifetime;
    if (!strcmp(name, "llvm.dbg.declare")) return OpDebugDeclare;
    if (!strcmp(name, "llvm.dbg.value")) return OpDebugValue;
    return starts_with(name, "dx.") || starts_with(name, "llvm.") ? OpDxilIntrinsic : OpFunctionCall;
}

static HighLevelGroup group_for(const char *name) {
    static const char *const matrix_accesses[] = {"dx.hl.cast.colMatToVec.",  "dx.hl.cast.rowMatToVec.",
                                                  "dx.hl.matldst.colLoad.",   "dx.hl.matldst.rowLoad.",
                                                  "dx.hl.subscript.colMajor", "dx.hl.subscript.rowMajor"};
    for (size_t i = 0; i < COUNT_OF(matrix_accesses); i++)
        if (starts_with(name, matrix_accesses[i])) return HL_MATRIX_ACCESS;
    if (starts_with(name, "llvm.memcpy.")) return HL_COPY;
    if (starts_with(name, "dx.hl.op.")) return HL_INTRINSIC;
    return starts_with(name, "dx.attribute.precise.") ? HL_PRECISE_MARKER : HL_OTHER;
}

// The writer and the passes make calls to these two, so each must be there once and with its own type.
static void keep_debug_intrinsic(const Reader *reader, Inst *function, bool has_offset, Inst **kept) {
    const Inst *type = function->refs[0];
    bool valid = !*kept && type->ref_count == 4 + has_offset && type->refs[0]->op == OpTypeVoid;
    for (uint32_t i = 1; valid && i < type->ref_count; i++)
        valid = has_offset && i == 2 ? type->refs[i] == type_int(reader->module, 64, false)
                                     : type->refs[i]->op == OpDxilTypeMetadata;
    if (!valid) READER_FAIL(reader, "a debug intrinsic has the wrong type, or is declared twice");
    *kept = function;
}

static void classify_functions(Reader *reader) {
    DxilModule *dxil = reader->dxil;
    const DxilMemoryEffect *effects = list_effects(reader);
    for (uint32_t i = 0; i < dxil->functions.count; i++) {
        DxilFunction *each = &dxil->functions.items[i];
        Inst *inst = reader->module->functions.items[i]->inst;
        const uint64_t list = each->record.operands[FUNCTION_ATTRIBUTES];
        if (list > dxil->attribute_lists.count) READER_FAIL(reader, "a function has unknown attributes");
        each->effect = effects[list];
        const char *name = name_of(reader->module, inst, NO_MEMBER);
        if (!name || !each->record.operands[FUNCTION_IS_DECLARATION]) continue;
        each->call_op = call_op_for(name);
        each->group = group_for(name);
        if (each->call_op == OpDebugDeclare) keep_debug_intrinsic(reader, inst, false, &dxil->debug_declare);
        if (each->call_op == OpDebugValue) keep_debug_intrinsic(reader, inst, true, &dxil->debug_value);
    }
}

static void set_initializers(Reader *reader) {
    for (uint32_t i = 0; i < reader->dxil->variables.count; i++) {
        const DxilVariable *variable = &reader->dxil->variables.items[i];
        if (!variable->inst->ref_count) continue;
        Inst *value = value_at(reader, variable->record.operands[VARIABLE_INITIALIZER] - 1);
        if (dxil_value_type(reader->module, value) != type_pointee(variable->inst->type))
            READER_FAIL(reader, "a variable's initialiser has another type");
        variable->inst->refs[0] = value;
    }
}

static void read_bodies(Reader *reader, Bodies bodies) {
    uint32_t next = 0;
    for (uint32_t i = 0; i < reader->dxil->functions.count; i++) {
        if (reader->dxil->functions.items[i].record.operands[FUNCTION_IS_DECLARATION]) continue;
        if (next == bodies.count) READER_FAIL(reader, "a function's body is missing");
        Body *body = &bodies.items[next++];
        reader->bits.position = body->start;
        read_function(reader, &body->block, reader->module->functions.items[i]);
    }
    if (next < bodies.count) READER_FAIL(reader, "a body belongs to no function");
}

Module *bitcode_read(hone_context *context, Bytes bitcode, const char *subject) {
    Module *module = module_create(context, DIALECT_DXIL);
    DxilModule *dxil = module->dialect_data = ARENA_ZEROED(module->arena, DxilModule, 1);
    const ArenaMark mark = arena_mark(module->scratch);
    Reader reader = {.module = module, .dxil = dxil, .scratch = module->scratch, .i32 = type_int(module, 32, false)};
    reader.expression_mark = ir_new_mark(module);

    BitBlock top = bits_open(&reader.bits, context, bitcode, subject, &dxil->info), block, inner;
    const uint32_t first = bits_next(&reader.bits, &top, &block);
    if (first == ENTRY_BLOCK && block.id == BLOCK_IDENTIFICATION)
        context_fail(context, HONE_ERROR_UNSUPPORTED, "%s is from a later LLVM than 3.7, so it is not DXIL", subject);
    if (first != ENTRY_BLOCK || block.id != BLOCK_MODULE) READER_FAIL(&reader, "it does not start with a module");

    VECTOR_RESERVE(reader.scratch, reader.values, bitcode.size / TYPICAL_VALUE_BYTES);
    Bodies bodies = {0};
    for (uint32_t entry; (entry = bits_next(&reader.bits, &block, &inner)) != ENTRY_END;) {
        if (entry == ENTRY_BLOCK)
            read_inner_block(&reader, &inner, &bodies);
        else
            read_module_record(&reader);
    }
    if (!reader.version) reader_refuse(&reader, "bitcode version", 0); // which numbers operands in another way
    dxil->own_abbreviations[BLOCK_MODULE] = block.own;
    set_initializers(&reader);
    classify_functions(&reader);
    read_bodies(&reader, bodies);
    arena_release(module->scratch, mark);
    return module;
}
