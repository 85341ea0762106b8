// Turns each record of a function's code into an instruction, as dxil.h describes, and checks its types.
#include "dxil/reader.h"

static void require(const Reader *reader, bool holds, const char *instruction) {
    if (UNLIKELY(!holds)) READER_FAIL(reader, "%s has an operand of the wrong type or value", instruction);
}

// ---- Operands. Values are numbered back from the next one that will be defined ----

static ALWAYS_INLINE Inst *value_numbered(Reader *reader, uint32_t id, Inst *type) {
    Inst *value = id < reader->values.count ? reader->values.items[id] : NULL;
    if (UNLIKELY(!value || value->flags & FLAG_WAS_CONSTANT || value->op == OpFunction))
        value = value_in_code(reader, id, type);
    return value;
}

static ALWAYS_INLINE Inst *value_of_type(Reader *reader, uint64_t distance, Inst *type) {
    Inst *value = value_numbered(reader, reader->values.count - (uint32_t)distance, type);
    require(reader, value->type == type, "an instruction");
    return value;
}

static ALWAYS_INLINE Inst *take_value_of(Reader *reader, Inst *type) {
    return value_of_type(reader, take(reader), type);
}

// The type follows only when the value is defined later.
static ALWAYS_INLINE Inst *take_value(Reader *reader) {
    const uint32_t id = reader->values.count - (uint32_t)take(reader);
    return value_numbered(reader, id, id < reader->values.count ? NULL : take_type(reader));
}

// Makes an instruction whose literals are the rest of the record.
static ALWAYS_INLINE Inst *make(Reader *reader, uint32_t op, Inst *type, Refs refs) {
    const uint32_t count = operands_left(reader);
    Inst *inst = ir_allocate(reader->module, op, type, refs.count, count);
    for (uint32_t i = 0; i < refs.count; i++) inst->refs[i] = refs.items[i];
    uint32_t *literals = ir_literals(inst);
    for (uint32_t i = 0; i < count; i++) literals[i] = (uint32_t)reader->bits.record.operands[reader->taken + i];
    return inst;
}

// Makes an instruction from a record that must have no more operands.
static Inst *make_exact(Reader *reader, uint32_t op, Inst *type, Refs refs, Literals literals) {
    if (operands_left(reader)) READER_FAIL(reader, "a record has too many operands");
    return ir_create(reader->module, op, type, refs, literals);
}

static bool same_shape(const Inst *a, const Inst *b) {
    return (a->op == OpTypeVector) == (b->op == OpTypeVector) && type_lanes(a) == type_lanes(b);
}

// ---- Arithmetic ----

Inst *make_binary(Reader *reader, uint64_t code, Inst *left, Inst *right) {
    const Inst *scalar = type_scalar(left->type);
    const bool is_float = scalar->op == OpTypeFloat;
    const uint32_t op = code < BINARY_CODES ? (is_float ? float_binary_ops : integer_binary_ops)[code] : OpNop;
    require(reader, op != OpNop && left->type == right->type && (is_float || dxil_type_is_integer(scalar)),
            "arithmetic");
    return make(reader, op, left->type, REFS(left, right));
}

Inst *make_compare(Reader *reader, uint64_t predicate, Inst *left, Inst *right) {
    const Inst *scalar = type_scalar(left->type);
    const uint32_t op = predicate < PREDICATE_CODES ? predicate_ops[predicate] : OpNop;
    const bool fits = predicate < FIRST_INTEGER_PREDICATE ? scalar->op == OpTypeFloat
                                                          : dxil_type_is_integer(scalar) || type_pointee(scalar);
    require(reader, op != OpNop && fits && left->type == right->type, "a comparison");
    Inst *type = type_bool(reader->module);
    if (scalar != left->type) type = dxil_type_vector(reader->module, type, type_lanes(left->type));
    return make(reader, op, type, REFS(left, right));
}

Inst *make_cast(Reader *reader, uint64_t code, Inst *value, Inst *type) {
    // For each cast, what it takes and gives: an integer, a float, a pointer, or anything.
    static const uint8_t takes[] = "iiiffiiffpi*p", gives[] = "iiiiiffffip*p";
    require(reader, code < CAST_CODES, "a cast");
    Inst *const ends[] = {dxil_value_type(reader->module, value), type};
    for (int i = 0; i < 2; i++) {
        const Inst *scalar = type_scalar(ends[i]);
        const int other = scalar->op == OpTypePointer ? 'p' : 0, number = scalar->op == OpTypeFloat ? 'f' : other;
        const int kind = dxil_type_is_integer(scalar) ? 'i' : number, wanted = (i ? gives : takes)[code];
        require(reader, kind && (wanted == '*' || wanted == kind), "a cast");
    }
    const uint32_t op = cast_ops[code];
    require(reader, op == OpBitcast ? !type_pointee(ends[0]) == !type_pointee(type) : same_shape(ends[0], type),
            "a cast");
    return make_exact(reader, op, type, REFS(value), NO_LITERALS);
}

Inst *make_select(Reader *reader, Inst *condition, Inst *if_true, Inst *if_false) {
    const bool chooses = type_scalar(condition->type)->op == OpTypeBool &&
                         (condition->type->op == OpTypeBool || same_shape(condition->type, if_true->type));
    require(reader, chooses && if_true->type == if_false->type, "select");
    return make(reader, OpSelect, if_true->type, REFS(condition, if_true, if_false));
}

// ---- Composites ----

// Gets a constant i32 or i64 index below `limit`, which can become a literal.
static bool is_plain_index(const Inst *value, uint32_t limit, uint32_t *index) {
    return constant_index(value, index) && *index < limit &&
           (type_width(value->type) == 32 || type_width(value->type) == 64);
}

static Inst *note_index_width(Inst *inst, const Inst *index) {
    if (type_width(index->type) == 64) inst->flags |= FLAG_WIDE_INDEX;
    return inst;
}

Inst *make_element_access(Reader *reader, Inst *vector, Inst *element, Inst *index) {
    Inst *scalar = type_scalar(vector->type);
    const bool inserts = element != NULL;
    require(reader,
            scalar != vector->type && (!inserts || element->type == scalar) && dxil_type_is_integer(index->type),
            "an element's extraction or insertion");
    uint32_t lane = 0;
    if (!is_plain_index(index, type_lanes(vector->type), &lane))
        return inserts
                   ? make_exact(reader, OpVectorInsertDynamic, vector->type, REFS(vector, element, index), NO_LITERALS)
                   : make_exact(reader, OpVectorExtractDynamic, scalar, REFS(vector, index), NO_LITERALS);
    Inst *inst = inserts ? make_exact(reader, OpCompositeInsert, vector->type, REFS(element, vector), LITERALS(lane))
                         : make_exact(reader, OpCompositeExtract, scalar, REFS(vector), LITERALS(lane));
    return note_index_width(inst, index);
}

// The type of the member that the rest of the record leads to.
static Inst *indexed_type(const Reader *reader, Inst *type) {
    require(reader, operands_left(reader) != 0, "a member's extraction or insertion");
    for (uint32_t i = reader->taken; i < reader->bits.record.count; i++) {
        const uint64_t index = reader->bits.record.operands[i];
        require(reader, type_is_aggregate(type) && index < type_member_count(type),
                "a member's extraction or insertion");
        type = type_member(type, (uint32_t)index);
    }
    return type;
}

Inst *make_shuffle(Reader *reader, Inst *first, Inst *second, const Inst *mask) {
    require(reader, first->type->op == OpTypeVector && second->type == first->type && mask->type->op == OpTypeVector,
            "shufflevector");
    const uint32_t lanes = type_lanes(mask->type);
    Inst *type = dxil_type_vector(reader->module, type_scalar(first->type), lanes);
    Inst *inst = ir_allocate(reader->module, OpVectorShuffle, type, 2, lanes);
    inst->refs[0] = first;
    inst->refs[1] = second;
    for (uint32_t i = 0; i < lanes; i++) {
        const Inst *lane = constant_member(reader->module, mask, i);
        uint32_t *literal = &ir_literals(inst)[i];
        require(reader, lane && (lane->op == OpUndef || is_plain_index(lane, 2 * type_lanes(first->type), literal)),
                "shufflevector");
        if (lane->op == OpUndef) *literal = UNDEFINED_LANE;
    }
    return inst;
}

// ---- Memory ----

Inst *make_address(Reader *reader, bool in_bounds, Refs operands) {
    require(reader, operands.count && type_pointee(operands.items[0]->type), "getelementptr");
    Inst *pointer = operands.items[0], *type = type_pointee(pointer->type);
    for (uint32_t i = 1; i < operands.count; i++) {
        require(reader, dxil_type_is_integer(operands.items[i]->type), "getelementptr");
        if (i == 1) continue;
        uint32_t member = 0;
        require(reader,
                type->op == OpTypeStruct ? is_plain_index(operands.items[i], type->ref_count, &member)
                                         : type->op == OpTypeArray || type->op == OpTypeVector,
                "getelementptr");
        type = type->refs[member];
    }
    type = type_pointer(reader->module, type_storage_class(pointer->type), type);

    Inst *const unmoved[] = {pointer, operands.count == 1 ? constant_u32(reader->module, 0) : NULL};
    if (operands.count == 1) operands = (Refs){unmoved, 2}; // no index means what an index of 0 does
    uint32_t zero = 0;
    if (is_plain_index(operands.items[1], 1, &zero)) {
        Inst *chain = ir_create(reader->module, in_bounds ? OpInBoundsAccessChain : OpAccessChain, type,
                                (Refs){operands.items + 1, operands.count - 1}, NO_LITERALS);
        chain->refs[0] = pointer;
        return note_index_width(chain, operands.items[1]);
    }
    return ir_create(reader->module, in_bounds ? OpInBoundsPtrAccessChain : OpPtrAccessChain, type, operands,
                     NO_LITERALS);
}

static Inst *read_address(Reader *reader) {
    const bool in_bounds = take(reader) != 0;
    take_type(reader);
    reader->stack.count = 0;
    while (operands_left(reader)) {
        Inst *operand = take_value(reader);
        VECTOR_PUSH(reader->scratch, reader->stack, operand);
    }
    return make_address(reader, in_bounds, (Refs){reader->stack.items, reader->stack.count});
}

static Inst *read_alloca(Reader *reader) {
    Inst *type = take_type(reader), *count_type = take_type(reader);
    Inst *count = value_numbered(reader, (uint32_t)take(reader), count_type);
    const uint32_t alignment = (uint32_t)take(reader);
    if (!(alignment & ALLOCA_EXPLICIT_TYPE)) type = type_pointee(type);
    require(reader, type && type_holds_values(type) && dxil_type_is_integer(count->type), "alloca");
    type = type_pointer(reader->module, StorageClassFunction, type);
    if (count != constant_u32(reader->module, 1))
        return make_exact(reader, OpDxilAlloca, type, REFS(count), LITERALS(StorageClassFunction, alignment));
    return make_exact(reader, OpVariable, type, NO_REFS, LITERALS(StorageClassFunction, alignment));
}

static Inst *take_pointer(Reader *reader) {
    Inst *pointer = take_value(reader);
    require(reader, type_pointee(pointer->type) && type_holds_values(type_pointee(pointer->type)), "a memory access");
    return pointer;
}

// The literals are {memory access mask, coded alignment}, and for an atomic access also {ordering, scope}.
static Inst *read_access(Reader *reader, bool stores, bool atomic) {
    Inst *pointer = take_pointer(reader), *type = type_pointee(pointer->type);
    Inst *value = stores ? take_value(reader) : NULL;
    const uint32_t literals = atomic ? 4 : 2;
    if (stores || operands_left(reader) > literals)
        require(reader, (stores ? value->type : take_type(reader)) == type, "a load or store");
    require(reader, operands_left(reader) == literals, "a load or store");
    Inst *inst = stores ? make(reader, OpStore, NULL, REFS(pointer, value)) : make(reader, OpLoad, type, REFS(pointer));
    const uint32_t alignment = ir_literal(inst, 0);
    ir_literals(inst)[0] = ir_literal(inst, 1) ? MemoryAccessVolatile : MemoryAccessNone;
    ir_literals(inst)[1] = alignment;
    return inst;
}

// Mesa writes the old form, which ends after {volatile, ordering, scope} and does not say whether it succeeded.
static Inst *read_compare_exchange(Reader *reader, bool is_old) {
    Inst *pointer = take_pointer(reader), *type = type_pointee(pointer->type);
    Inst *expected = is_old ? take_value_of(reader, type) : take_value(reader);
    Inst *replacement = take_value_of(reader, type);
    require(reader, expected->type == type && operands_left(reader) == (is_old ? 3U : 5U), "cmpxchg");
    if (!is_old)
        type = ir_intern(reader->module, OpTypeStruct, NULL, REFS(type, type_bool(reader->module)),
                         LITERALS(false, false));
    return make(reader, OpDxilCompareExchange, type, REFS(pointer, expected, replacement));
}

// ---- Calls ----

// A function's own metadata is a value, which stands for itself.
static Inst *take_metadata(Reader *reader, bool may_be_value) {
    const uint32_t id = reader->values.count - (uint32_t)take(reader), shared = reader->shared_metadata;
    const LocalMetadata *local =
        id - shared < reader->local_metadata.count ? &reader->local_metadata.items[id - shared] : NULL;
    if (may_be_value && local && local->type) return value_numbered(reader, local->value, local->type);
    const uint32_t index = metadata_in_module(reader, id);
    require(reader, reader->dxil->metadata.items[index].code != METADATA_STRING, "a call");
    return metadata_inst(reader->module, index);
}

// Calls have the literals {attributes, convention}, and llvm.dbg.value has its offset too.
static Inst *read_debug_call(Reader *reader, uint32_t op, const Inst *type, uint32_t attributes, uint32_t convention) {
    const uint32_t has_offset = op == OpDebugValue;
    Inst *subject = take_metadata(reader, true);
    uint32_t offset = 0;
    if (has_offset) require(reader, constant_index(take_value_of(reader, type->refs[2]), &offset), "llvm.dbg.value");
    Inst *variable = take_metadata(reader, false), *expression = take_metadata(reader, false);
    return make_exact(reader, op, type->refs[0], REFS(variable, subject, expression),
                      LITERALS(attributes, convention, offset));
}

static Inst *read_call(Reader *reader) {
    const uint32_t attributes = (uint32_t)take(reader), convention = (uint32_t)take(reader);
    const Inst *stated = convention & CALL_EXPLICIT_TYPE ? take_type(reader) : NULL;
    const uint32_t id = reader->values.count - (uint32_t)take(reader);
    if (id >= reader->values.count || reader->values.items[id]->op != OpFunction)
        reader_refuse(reader, "an indirect call, to value", id);
    Inst *callee = reader->values.items[id];
    const Inst *type = callee->refs[0];
    const uint32_t op = dxil_function(reader->module, callee->function)->call_op;
    require(reader, (!stated || stated == type) && attributes <= reader->dxil->attribute_lists.count, "a call");
    if (op == OpDebugDeclare || op == OpDebugValue) return read_debug_call(reader, op, type, attributes, convention);

    const uint32_t fixed = type->ref_count;
    const uint32_t most = ir_literal(type, 0) && operands_left(reader) >= fixed ? operands_left(reader) + 1 : fixed;
    Inst *call = ir_allocate(reader->module, op, type->refs[0], most, 2);
    call->refs[0] = callee;
    for (uint32_t i = 1; i < fixed; i++) {
        Inst *parameter = type->refs[i];
        call->refs[i] =
            parameter->op == OpDxilTypeMetadata ? take_metadata(reader, false) : take_value_of(reader, parameter);
    }
    for (call->ref_count = (uint16_t)fixed; operands_left(reader); call->ref_count++) {
        require(reader, call->ref_count < most, "a call");
        call->refs[call->ref_count] = take_value(reader);
    }
    ir_literals(call)[0] = attributes;
    ir_literals(call)[1] = convention;
    if (op == OpFunctionCall) VECTOR_PUSH(reader->module->arena, reader->function->calls, call);
    return call;
}

// ---- Control flow ----

static Inst *take_target(Reader *reader) {
    const uint64_t index = take(reader);
    if (!index) READER_FAIL(reader, "a branch goes to the entry block");
    return label_at(reader, index);
}

static Inst *read_branch(Reader *reader) {
    Inst *target = take_target(reader);
    if (!operands_left(reader)) return make(reader, OpBranch, NULL, REFS(target));
    Inst *other = take_target(reader), *condition = take_value_of(reader, type_bool(reader->module));
    return make_exact(reader, OpBranchConditional, NULL, REFS(condition, target, other), NO_LITERALS);
}

static Inst *read_switch(Reader *reader) {
    Inst *type = take_type(reader), *selector = take_value_of(reader, type), *otherwise = take_target(reader);
    require(reader, dxil_type_is_integer(type) && operands_left(reader) % 2 == 0, "switch");
    const uint32_t cases = operands_left(reader) / 2, words = type_width(type) > 32 ? 2 : 1;
    Inst *inst = ir_allocate(reader->module, OpSwitch, NULL, 2 + cases, words * cases);
    inst->refs[0] = selector;
    inst->refs[1] = otherwise;
    for (uint32_t i = 0; i < cases; i++) {
        const Inst *value = value_at(reader, take(reader));
        uint64_t bits = 0;
        require(reader, value->type == type && constant_bits(value, &bits), "switch");
        for (uint32_t w = 0; w < words; w++) ir_literals(inst)[i * words + w] = (uint32_t)(bits >> 32 * w);
        inst->refs[2 + i] = take_target(reader);
    }
    return inst;
}

static Inst *read_return(Reader *reader) {
    Inst *value = operands_left(reader) ? take_value(reader) : NULL;
    const Inst *wanted = reader->function->inst->type;
    require(reader, value ? value->type == wanted : wanted->op == OpTypeVoid, "ret");
    return make_exact(reader, value ? OpReturnValue : OpReturn, NULL, value ? REFS(value) : NO_REFS, NO_LITERALS);
}

// It has a literal for each pair, in case some of them repeat.
static Inst *read_phi(Reader *reader) {
    Inst *type = take_type(reader);
    require(reader, type_holds_values(type) && operands_left(reader) % 2 == 0, "phi");
    Inst *phi = ir_allocate(reader->module, OpPhi, type, operands_left(reader), operands_left(reader) / 2);
    for (uint32_t i = 0; i < phi->ref_count; i += 2) {
        phi->refs[i] = value_of_type(reader, signed_decode(take(reader)), type);
        phi->refs[i + 1] = label_at(reader, take(reader));
    }
    return phi;
}

Inst *read_instruction(Reader *reader) {
    const uint32_t code = reader->bits.record.code;
    switch (code) {
    case CODE_CALL: return read_call(reader);
    case CODE_BINARY:
    case CODE_COMPARE: {
        Inst *left = take_value(reader), *right = take_value_of(reader, left->type);
        const uint64_t operation = take(reader);
        return (code == CODE_BINARY ? make_binary : make_compare)(reader, operation, left, right);
    }
    case CODE_CAST: {
        Inst *value = take_value(reader), *type = take_type(reader);
        return make_cast(reader, take(reader), value, type);
    }
    case CODE_SELECT: {
        Inst *if_true = take_value(reader), *if_false = take_value_of(reader, if_true->type);
        return make_select(reader, take_value(reader), if_true, if_false);
    }
    case CODE_EXTRACT_VALUE: {
        Inst *aggregate = take_value(reader);
        return make(reader, OpCompositeExtract, indexed_type(reader, aggregate->type), REFS(aggregate));
    }
    case CODE_INSERT_VALUE: {
        Inst *aggregate = take_value(reader), *member = take_value(reader);
        require(reader, indexed_type(reader, aggregate->type) == member->type, "insertvalue");
        return make(reader, OpCompositeInsert, aggregate->type, REFS(member, aggregate));
    }
    case CODE_EXTRACT_ELEMENT:
    case CODE_INSERT_ELEMENT: {
        Inst *vector = take_value(reader);
        Inst *element = code == CODE_INSERT_ELEMENT ? take_value_of(reader, type_scalar(vector->type)) : NULL;
        return make_element_access(reader, vector, element, take_value(reader));
    }
    case CODE_SHUFFLE: {
        Inst *first = take_value(reader), *second = take_value_of(reader, first->type);
        return make_shuffle(reader, first, second, take_value(reader));
    }
    case CODE_ADDRESS: return read_address(reader);
    case CODE_ALLOCA: return read_alloca(reader);
    case CODE_LOAD:
    case CODE_ATOMIC_LOAD: return read_access(reader, false, code == CODE_ATOMIC_LOAD);
    case CODE_STORE:
    case CODE_ATOMIC_STORE: return read_access(reader, true, code == CODE_ATOMIC_STORE);
    case CODE_ATOMIC_RMW: {
        Inst *pointer = take_pointer(reader), *value = take_value_of(reader, type_pointee(pointer->type));
        require(reader, operands_left(reader) == 4, "atomicrmw");
        return make(reader, OpDxilAtomicRmw, value->type, REFS(pointer, value));
    }
    case CODE_OLD_COMPARE_EXCHANGE:
    case CODE_COMPARE_EXCHANGE: return read_compare_exchange(reader, code == CODE_OLD_COMPARE_EXCHANGE);
    case CODE_FENCE: return make(reader, OpDxilFence, NULL, NO_REFS);
    case CODE_PHI: return read_phi(reader);
    case CODE_BRANCH: return read_branch(reader);
    case CODE_SWITCH: return read_switch(reader);
    case CODE_RETURN: return read_return(reader);
    case CODE_UNREACHABLE: return make_exact(reader, OpUnreachable, NULL, NO_REFS, NO_LITERALS);
    default: reader_refuse(reader, "an instruction of kind", code);
    }
}
