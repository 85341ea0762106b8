// Numbers and writes constants, each in the form that LLVM would choose.
#include "dxil/writer.h"

uint32_t value_number(Writer *writer, Inst *value) {
    if (is_numbered(writer, value)) return (uint32_t)value->note.number;
    if (!writer->numbering || value->block || !ir_is_live(value) || value->op == OpVariable)
        context_fail(writer->module->context, HONE_ERROR_INTERNAL, "the value %%%u is used but not written", value->id);
    set_number(value, writer->function_mark, writer->next_value);
    VECTOR_PUSH(writer->module->arena, writer->scope->constants, value);
    return writer->next_value++;
}

void number_constants(Writer *writer, DxilScope *scope) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scope->constants.count; i++) {
        Inst *constant = scope->constants.items[i];
        if (is_numbered(writer, constant)) continue;
        set_number(constant, writer->function_mark, writer->next_value++);
        scope->constants.items[kept++] = constant;
    }
    scope->constants.count = kept;
}

static bool find_code(const uint16_t *ops, uint32_t count, uint32_t op, uint32_t *code) {
    for (*code = 0; *code < count; ++*code)
        if (ops[*code] == op) return true;
    return false;
}

OperationKind operation_kind(const Inst *inst, uint32_t *code) {
    if (find_code(float_binary_ops, BINARY_CODES, inst->op, code) ||
        find_code(integer_binary_ops, BINARY_CODES, inst->op, code))
        return OPERATION_BINARY;
    if (find_code(predicate_ops, PREDICATE_CODES, inst->op, code)) return OPERATION_COMPARE;
    if (!find_code(cast_ops, CAST_CODES, inst->op, code)) return OPERATION_OTHER;
    const bool widens = type_width(type_scalar(inst->type)) > type_width(type_scalar(ir_ref(inst, 0)->type));
    if (inst->op == OpUConvert && widens) *code = CAST_ZERO_EXTEND;
    if (inst->op == OpFConvert && widens) *code = CAST_FLOAT_EXTEND;
    return OPERATION_CAST;
}

Inst *shuffle_mask(Module *module, const Inst *shuffle) {
    Inst *scalar = type_int(module, 32, false), *type = dxil_type_vector(module, scalar, shuffle->literal_count);
    Inst **lanes = ARENA_ARRAY(module->scratch, Inst *, shuffle->literal_count);
    uint32_t any_bit = 0, every_bit = UINT32_MAX;
    for (uint32_t i = 0; i < shuffle->literal_count; i++) {
        const uint32_t lane = ir_literal(shuffle, i);
        lanes[i] = lane == UNDEFINED_LANE ? constant_undef(module, scalar) : constant_u32(module, lane);
        any_bit |= lane;
        every_bit &= lane;
    }
    if (!any_bit) return constant_null(module, type);
    if (every_bit == UNDEFINED_LANE) return constant_undef(module, type);
    return ir_intern(module, OpConstantComposite, type, (Refs){lanes, shuffle->literal_count}, NO_LITERALS);
}

ElementAccess element_access(Module *module, const Inst *inst) {
    Inst *first = ir_ref(inst, 0), *last = ir_ref(inst, inst->ref_count - 1U);
    if (inst->op == OpVectorExtractDynamic) return (ElementAccess){first, NULL, last};
    if (inst->op == OpVectorInsertDynamic) return (ElementAccess){first, ir_ref(inst, 1), last};
    return (ElementAccess){last, inst->op == OpCompositeInsert ? first : NULL,
                           index_constant(module, inst, ir_literal(inst, 0))};
}

static uint32_t put_scalar(Writer *writer, const Inst *type, uint64_t bits) {
    if (!bits) return CONSTANT_NULL;
    if (type->op == OpTypeFloat) {
        put(writer, bits);
        return CONSTANT_FLOAT;
    }
    const uint64_t sign = (uint64_t)1 << (type_width(type) ? type_width(type) - 1 : 0);
    put(writer, signed_encode((bits ^ sign) - sign));
    return CONSTANT_INTEGER;
}

// Can an array or vector hold its members as plain numbers?
static bool is_data(const Inst *composite) {
    if (composite->type->op == OpTypeStruct) return false;
    const Inst *element = composite->type->refs[0];
    const uint32_t width = type_width(element);
    if (width < (element->op == OpTypeFloat ? 32 : 8) || width & (width - 1)) return false;
    for (uint32_t i = 0; i < composite->ref_count; i++)
        if (composite->refs[i]->op != OpConstant) return false;
    return true;
}

static uint32_t put_composite(Writer *writer, const Inst *composite) {
    if (!is_data(composite)) {
        for (uint32_t i = 0; i < composite->ref_count; i++) put(writer, value_number(writer, composite->refs[i]));
        return CONSTANT_AGGREGATE;
    }
    uint32_t zeros = 0;
    for (uint32_t i = 0; i < composite->ref_count; i++) {
        uint64_t bits = 0;
        constant_bits(composite->refs[i], &bits);
        put(writer, bits);
        zeros += !bits;
    }
    if (composite->type->op != OpTypeArray || type_width(composite->type->refs[0]) != 8) return CONSTANT_DATA;
    if (zeros != 1 || VECTOR_LAST(writer->operands)) return CONSTANT_STRING;
    writer->operands.count--;
    return CONSTANT_C_STRING;
}

static uint32_t put_element_expression(Writer *writer, ElementAccess access) {
    if (!access.element) put(writer, type_number(writer, access.vector->type));
    put(writer, value_number(writer, access.vector));
    if (access.element) put(writer, value_number(writer, access.element));
    put_typed_value(writer, access.index);
    return access.element ? CONSTANT_INSERT : CONSTANT_EXTRACT;
}

static uint32_t put_shuffle_expression(Writer *writer, const Inst *shuffle) {
    const bool resizes = shuffle->type != shuffle->refs[0]->type;
    if (resizes) put(writer, type_number(writer, shuffle->refs[0]->type));
    for (uint32_t i = 0; i < 2; i++) put(writer, value_number(writer, shuffle->refs[i]));
    put(writer, value_number(writer, shuffle_mask(writer->module, shuffle)));
    return resizes ? CONSTANT_RESIZING_SHUFFLE : CONSTANT_SHUFFLE;
}

static uint32_t put_expression(Writer *writer, const Inst *expression) {
    if (is_element_access(expression))
        return put_element_expression(writer, element_access(writer->module, expression));
    if (expression->op == OpVectorShuffle) return put_shuffle_expression(writer, expression);
    if (op_is_address(expression->op)) {
        put(writer, type_number(writer, type_pointee(expression->refs[0]->type)));
        put_typed_value(writer, expression->refs[0]);
        if (op_is_access_chain(expression->op)) put_typed_value(writer, index_constant(writer->module, expression, 0));
        for (uint32_t i = 1; i < expression->ref_count; i++) put_typed_value(writer, expression->refs[i]);
        return op_is_in_bounds(expression->op) ? CONSTANT_IN_BOUNDS_ADDRESS : CONSTANT_ADDRESS;
    }
    uint32_t code = 0;
    const OperationKind kind = operation_kind(expression, &code);
    if (kind == OPERATION_BINARY || kind == OPERATION_CAST) put(writer, code);
    if (kind == OPERATION_CAST || kind == OPERATION_COMPARE)
        put(writer, type_number(writer, dxil_value_type(writer->module, expression->refs[0])));
    for (uint32_t i = 0; i < expression->ref_count; i++) put(writer, value_number(writer, expression->refs[i]));
    if (kind == OPERATION_COMPARE) put(writer, code);
    if (kind == OPERATION_BINARY && expression->literal_count) put(writer, ir_literal(expression, 0));
    static const uint8_t codes[] = {CONSTANT_SELECT, CONSTANT_BINARY, CONSTANT_CAST, CONSTANT_COMPARE};
    return codes[kind];
}

static uint32_t put_constant(Writer *writer, const Inst *constant) {
    uint64_t bits = 0;
    if (constant_bits(constant, &bits)) return put_scalar(writer, constant->type, bits);
    switch (constant->op) {
    case OpConstantNull: return CONSTANT_NULL;
    case OpUndef: return CONSTANT_UNDEF;
    case OpConstantComposite: return put_composite(writer, constant);
    case OpDxilData: {
        const Record data = writer->dxil->long_data.items[ir_literal(constant, 0)];
        for (uint32_t i = 0; i < data.count; i++) put(writer, data.operands[i]);
        return data.code;
    }
    default: return put_expression(writer, constant);
    }
}

void write_constants(Writer *writer, const BitBlock *outer, const DxilScope *scope) {
    if (!scope->constants.count) return;
    const BitBlock block = begin_block(writer, outer, BLOCK_CONSTANTS);
    // While numbering, the list grows by the operands of those before.
    for (uint32_t i = 0; i < scope->constants.count; i++) {
        const Inst *constant = scope->constants.items[i];
        if (!i || constant->type != scope->constants.items[i - 1]->type) {
            put(writer, type_number(writer, constant->type));
            emit(writer, &block, CONSTANT_SET_TYPE);
        }
        emit(writer, &block, put_constant(writer, constant));
    }
    end_block(writer, &block);
}
