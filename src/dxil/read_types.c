// The table of types. A struct's literals are {packed, named}, and a function type's {variadic}.
#include "dxil/reader.h"

enum { MAX_LANES = 4096 }; // four times what DXIL allows

Inst *dxil_type_array(Module *module, Inst *element, uint32_t length) {
    return ir_intern(module, OpTypeArray, NULL, REFS(element, constant_u32(module, length)), NO_LITERALS);
}

Inst *dxil_type_vector(Module *module, Inst *scalar, uint32_t lanes) {
    return ir_intern(module, OpTypeVector, NULL, REFS(scalar), LITERALS(lanes));
}

static Inst *take_member_type(Reader *reader) {
    Inst *type = take_type(reader);
    if (!type_holds_values(type)) READER_FAIL(reader, "a type has a member that holds no value");
    return type;
}

static Refs take_types(Reader *reader, Inst *(*take_one)(Reader *reader)) {
    reader->stack.count = 0;
    while (operands_left(reader)) {
        Inst *type = take_one(reader);
        VECTOR_PUSH(reader->scratch, reader->stack, type);
    }
    return (Refs){reader->stack.items, reader->stack.count};
}

static Inst *read_sequence_type(Reader *reader, bool is_vector) {
    const uint64_t length = take(reader);
    Inst *element = take_member_type(reader);
    if (length > (is_vector ? MAX_LANES : UINT32_MAX)) reader_refuse(reader, "an array or vector of length", length);
    if (!is_vector) return dxil_type_array(reader->module, element, (uint32_t)length);
    if (!length || (!dxil_type_is_integer(element) && element->op != OpTypeFloat))
        READER_FAIL(reader, "a vector is empty, or not of numbers");
    return dxil_type_vector(reader->module, element, (uint32_t)length);
}

static Inst *read_type(Reader *reader) {
    Module *module = reader->module;
    const uint32_t code = reader->bits.record.code;
    switch (code) {
    case TYPE_VOID: return type_void(module);
    case TYPE_HALF: return type_float(module, 16);
    case TYPE_FLOAT: return type_float(module, 32);
    case TYPE_DOUBLE: return type_float(module, 64);
    case TYPE_LABEL: return ir_intern(module, OpDxilTypeLabel, NULL, NO_REFS, NO_LITERALS);
    case TYPE_METADATA: return ir_intern(module, OpDxilTypeMetadata, NULL, NO_REFS, NO_LITERALS);
    case TYPE_OPAQUE: return type_declare(module, OpTypeOpaque, NO_REFS, LITERALS(0));
    case TYPE_ARRAY:
    case TYPE_VECTOR: return read_sequence_type(reader, code == TYPE_VECTOR);
    case TYPE_INTEGER: {
        const uint64_t width = take(reader);
        if (!width || width > 64) reader_refuse(reader, "an integer of width", width);
        return width == 1 ? type_bool(module) : type_int(module, (uint32_t)width, false);
    }
    case TYPE_POINTER: {
        Inst *pointee = take_type(reader);
        const uint64_t space = operands_left(reader) ? take(reader) : 0;
        if (space >= DXIL_ADDRESS_SPACE_BASE) reader_refuse(reader, "address space", space);
        if (!type_holds_values(pointee) && pointee->op != OpTypeFunction)
            READER_FAIL(reader, "a pointer is to nothing");
        return type_pointer(module, dxil_storage_class((uint32_t)space), pointee);
    }
    case TYPE_LITERAL_STRUCT:
    case TYPE_NAMED_STRUCT: {
        const uint32_t packed = take(reader) != 0;
        const Refs members = take_types(reader, take_member_type);
        return code == TYPE_NAMED_STRUCT ? type_declare(module, OpTypeStruct, members, LITERALS(packed, true))
                                         : ir_intern(module, OpTypeStruct, NULL, members, LITERALS(packed, false));
    }
    case TYPE_FUNCTION: {
        const uint32_t variadic = take(reader) != 0;
        const Refs types = take_types(reader, take_type);
        if (!types.count || (!type_holds_values(types.items[0]) && types.items[0]->op != OpTypeVoid))
            READER_FAIL(reader, "a function type has a bad result");
        for (uint32_t i = 1; i < types.count; i++)
            if (!type_holds_values(types.items[i]) && types.items[i]->op != OpDxilTypeMetadata)
                READER_FAIL(reader, "a function type has a bad parameter");
        return ir_intern(module, OpTypeFunction, NULL, types, LITERALS(variadic));
    }
    default: reader_refuse(reader, "a type of kind", code);
    }
}

void read_types(Reader *reader, BitBlock *block) {
    const char *name = NULL;
    while (reader_next(reader, block)) {
        const uint32_t code = reader->bits.record.code;
        if (code == TYPE_NAME) name = take_string(reader, reader->scratch);
        if (code == TYPE_NAME || code == TYPE_COUNT) continue;
        Inst *type = read_type(reader);
        VECTOR_PUSH(reader->module->arena, reader->dxil->types, type);
        if (name && (code == TYPE_NAMED_STRUCT || code == TYPE_OPAQUE)) name_set(reader->module, type, NO_MEMBER, name);
        name = NULL;
    }
}
