// A block of constants. One may name another that comes later, so those with operands are made at the end of the block.
#include "dxil/reader.h"

typedef struct Waiting {
    Record record; // no operands for a constant that was made at once
    Inst *type;
    uint32_t checked; // operands that are known to exist
    bool started;
} Waiting;

typedef VECTOR(Waiting) WaitingVector;

static uint32_t sequence_length(Reader *reader, const Inst *type, uint32_t given) {
    if (given != type_member_count(type) || (!type_is_aggregate(type) && type->op != OpTypeVector))
        READER_FAIL(reader, "a constant has the wrong number of members");
    return given;
}

static Inst *read_data(Reader *reader, Inst *type) {
    Module *module = reader->module;
    const Record record = reader->bits.record;
    const uint32_t length = sequence_length(reader, type, record.count + (record.code == CONSTANT_C_STRING));
    if (type->op == OpTypeStruct || !type_width(type->refs[0])) READER_FAIL(reader, "constant data has a bad type");
    if (length > UINT16_MAX) {
        const Record kept = keep_record(reader);
        VECTOR_PUSH(module->arena, reader->dxil->long_data, kept);
        return ir_intern(module, OpDxilData, type, NO_REFS, LITERALS(reader->dxil->long_data.count - 1));
    }
    reader->stack.count = 0;
    VECTOR_RESERVE(reader->scratch, reader->stack, length);
    for (uint32_t i = 0; i < length; i++)
        reader->stack.items[i] = constant_scalar(module, type->refs[0], i < record.count ? record.operands[i] : 0);
    return ir_intern(module, OpConstantComposite, type, (Refs){reader->stack.items, length}, NO_LITERALS);
}

// Returns NULL for a constant that has other constants as operands.
static Inst *read_simple_constant(Reader *reader, Inst *type) {
    switch (reader->bits.record.code) {
    case CONSTANT_NULL: return constant_null(reader->module, type);
    case CONSTANT_UNDEF: return constant_undef(reader->module, type);
    case CONSTANT_INTEGER:
        if (!dxil_type_is_integer(type)) READER_FAIL(reader, "an integer constant has another type");
        return constant_scalar(reader->module, type, signed_decode(take(reader)));
    case CONSTANT_FLOAT:
        if (type->op != OpTypeFloat) READER_FAIL(reader, "a float constant has another type");
        return constant_scalar(reader->module, type, take(reader));
    case CONSTANT_STRING:
    case CONSTANT_C_STRING:
    case CONSTANT_DATA: return read_data(reader, type);
    default: return NULL;
    }
}

static bool operand_is_value(Record record, uint32_t index) {
    switch (record.code) {
    case CONSTANT_BINARY:
    case CONSTANT_COMPARE: return index == 1 || index == 2;
    case CONSTANT_CAST: return index == 2;
    case CONSTANT_EXTRACT: return index == 1 || index == 3;
    case CONSTANT_INSERT: return index != 2;
    case CONSTANT_RESIZING_SHUFFLE: return index != 0;
    case CONSTANT_ADDRESS:
    case CONSTANT_IN_BOUNDS_ADDRESS: return index && (record.count - index) % 2; // each follows its type
    default: return true;
    }
}

// Leaves the operands that are values on the reader's stack.
static Refs gather_operands(Reader *reader, Record record) {
    reader->stack.count = 0;
    for (uint32_t i = 0; i < record.count; i++) {
        if (!operand_is_value(record, i)) continue;
        Inst *value = value_at(reader, record.operands[i]);
        if (value->block) READER_FAIL(reader, "a constant is made from a value that is not constant");
        if (value->op == OpFunction && record.code != CONSTANT_AGGREGATE && record.code != CONSTANT_CAST)
            reader_refuse(reader, "a pointer to a function, value", record.operands[i]);
        VECTOR_PUSH(reader->scratch, reader->stack, value);
    }
    return (Refs){reader->stack.items, reader->stack.count};
}

static Inst *make_aggregate(Reader *reader, Inst *type, Refs members) {
    for (uint32_t i = 0, count = sequence_length(reader, type, members.count); i < count; i++)
        if (dxil_value_type(reader->module, members.items[i]) != type_member(type, i))
            READER_FAIL(reader, "a constant has a member of the wrong type");
    return ir_intern(reader->module, OpConstantComposite, type, members, NO_LITERALS);
}

static Inst *make_expression(Reader *reader, Record record, Inst *type, Refs values) {
    const uint32_t code = record.code;
    reader->bits.record = record;
    reader->taken = code == CONSTANT_BINARY && record.count > 3 ? 3 : record.count;
    if (code == CONSTANT_ADDRESS || code == CONSTANT_IN_BOUNDS_ADDRESS)
        return make_address(reader, code == CONSTANT_IN_BOUNDS_ADDRESS, values);
    if (code == CONSTANT_CAST && values.count == 1) return make_cast(reader, record.operands[0], values.items[0], type);
    if (code == CONSTANT_BINARY && values.count == 2)
        return make_binary(reader, record.operands[0], values.items[0], values.items[1]);
    if (code == CONSTANT_COMPARE && record.count == 4)
        return make_compare(reader, record.operands[3], values.items[0], values.items[1]);
    if (code == CONSTANT_SELECT && values.count == 3)
        return make_select(reader, values.items[0], values.items[1], values.items[2]);
    if (code == CONSTANT_EXTRACT && values.count == 2)
        return make_element_access(reader, values.items[0], NULL, values.items[1]);
    if (code == CONSTANT_INSERT && values.count == 3)
        return make_element_access(reader, values.items[0], values.items[1], values.items[2]);
    if ((code == CONSTANT_SHUFFLE || code == CONSTANT_RESIZING_SHUFFLE) && values.count == 3)
        return make_shuffle(reader, values.items[0], values.items[1], values.items[2]);
    reader_refuse(reader, "a constant of kind", code);
}

static Inst *make_waiting(Reader *reader, const Waiting *waiting) {
    const Refs values = gather_operands(reader, waiting->record);
    if (waiting->record.code == CONSTANT_AGGREGATE) return make_aggregate(reader, waiting->type, values);
    Inst *expression = make_expression(reader, waiting->record, waiting->type, values);
    if (expression->type != waiting->type) READER_FAIL(reader, "a constant expression has the wrong type");
    expression->flags |= FLAG_WAS_CONSTANT;
    return ir_add_global(reader->module, expression);
}

// Makes the waiting constant `root` after all that it needs. Value `first` is waiting[0].
static void make_in_order(Reader *reader, Waiting *waiting, uint32_t first, uint32_t root, WordVector *path) {
    Inst **values = reader->values.items;
    VECTOR_PUSH(reader->scratch, *path, root);
    while (path->count) {
        Waiting *top = &waiting[VECTOR_LAST(*path)];
        top->started = true;
        if (top->checked == top->record.count) {
            values[first + VECTOR_POP(*path)] = make_waiting(reader, top);
            continue;
        }
        const uint64_t id = top->record.operands[top->checked];
        if (!operand_is_value(top->record, top->checked++) || id >= reader->values.count || values[id]) continue;
        if (waiting[id - first].started) READER_FAIL(reader, "a constant is made from itself");
        VECTOR_PUSH(reader->scratch, *path, (uint32_t)id - first);
    }
}

void read_constants(Reader *reader, BitBlock *block, DxilScope *scope) {
    if (reader->placeholders) READER_FAIL(reader, "constants come after the code that uses them");
    const uint32_t first = reader->values.count;
    WaitingVector waiting = {0};
    Inst *type = reader->i32;
    while (reader_next(reader, block)) {
        if (reader->bits.record.code == CONSTANT_SET_TYPE) {
            type = take_type(reader);
            if (!type_holds_values(type)) READER_FAIL(reader, "a constant has a type that holds no value");
            continue;
        }
        Inst *constant = read_simple_constant(reader, type);
        const Waiting entry = {.record = constant ? (Record){0} : keep_record(reader), .type = type};
        VECTOR_PUSH(reader->scratch, waiting, entry);
        VECTOR_PUSH(reader->scratch, reader->values, constant);
    }
    WordVector path = {0};
    VECTOR_RESERVE(reader->module->arena, scope->constants, waiting.count);
    for (uint32_t i = 0; i < waiting.count; i++) {
        if (!reader->values.items[first + i]) make_in_order(reader, waiting.items, first, i, &path);
        scope->constants.items[scope->constants.count++] = reader->values.items[first + i];
    }
}
