// In a dx.op call, ref 0 is the callee and ref 1 the opcode, so its own operands start at ref 2.
#include "dxil/queries.h"

#include "dxil/module.h"

// clang-format off
enum {
    TEMP_LOAD = 0, TEMP_STORE = 1,
    LOAD_INPUT = 4, STORE_OUTPUT = 5, FIRST_ARITHMETIC = 6, LAST_ARITHMETIC = 53, CREATE_HANDLE = 57, SAMPLE = 60,
    SAMPLE_BIAS = 61, SAMPLE_CMP = 64, TEXTURE_LOAD = 66, TEXTURE_STORE = 67, BUFFER_LOAD = 68, BUFFER_STORE = 69,
    UPDATE_COUNTER = 70, DIMENSIONS = 72, ATOMIC_BINARY = 78, ATOMIC_EXCHANGE = 79, CALCULATE_LOD = 81, DISCARD = 82,
    DERIV_COARSE_X = 83, DERIV_COARSE_Y = 84, DERIV_FINE_X = 85, DERIV_FINE_Y = 86, EVAL_SNAPPED = 87,
    EVAL_SAMPLE_INDEX = 88, EVAL_CENTROID = 89, SAMPLE_INDEX = 90, COVERAGE = 91, INNER_COVERAGE = 92, THREAD_ID = 93,
    THREAD_IN_GROUP = 95, FLAT_THREAD_IN_GROUP = 96, EMIT_STREAM = 97, EMIT_THEN_CUT = 99, LOAD_CONTROL_POINT = 103,
    LOAD_PATCH_CONSTANT = 104, STORE_PATCH_CONSTANT = 106, PRIMITIVE_ID = 108, WAVE_IS_FIRST = 110,
    WAVE_LANE_INDEX = 111, WAVE_ANY = 113, WAVE_ALL = 114, WAVE_ALL_EQUAL = 115, WAVE_BALLOT = 116, WAVE_READ_AT = 117,
    WAVE_READ_FIRST = 118, WAVE_ACTIVE = 119, WAVE_ACTIVE_BIT = 120, WAVE_PREFIX = 121, QUAD_READ_AT = 122,
    QUAD_READ_ACROSS = 123, WAVE_BIT_COUNT = 135, WAVE_PREFIX_BIT_COUNT = 136, ATTRIBUTE_AT_VERTEX = 137, VIEW_ID = 138,
    RAW_LOAD = 139, RAW_STORE = 140, HANDLE_FOR_LIBRARY = 160, WAVE_MATCH = 165, WAVE_MULTI_PREFIX = 166,
    WAVE_MULTI_PREFIX_BIT_COUNT = 167, MESH_PAYLOAD = 170, STORE_VERTEX = 171, STORE_PRIMITIVE = 172,
    SAMPLER_FEEDBACK = 174, SAMPLER_FEEDBACK_BIAS = 175, ALLOCATE_QUERY = 178, GEOMETRY_INDEX = 213,
    ANNOTATE_HANDLE = 216, HANDLE_FROM_BINDING = 217, HANDLE_FROM_HEAP = 218, IS_HELPER_LANE = 221, QUAD_VOTE = 222,
    SAMPLE_CMP_BIAS = 255, ALLOCATE_QUERY_2 = 258, HIT_FROM_QUERY = 263, HIT_FROM_QUERY_WITH_ATTRIBUTES = 264,
    OPERATION_COUNT
};

enum {
    LANES = DOES_LANEWISE, UPDATES = DOES_READ | DOES_WRITE, ATOMIC = UPDATES | DOES_DIFFER,
    DERIVES = DOES_GRADIENT | LANES, REDUCES = DOES_WAVE | DOES_AGREE, SCANS = DOES_WAVE | DOES_DIFFER,
};

// Any other is taken to do what its attributes allow.
static const uint16_t operations[OPERATION_COUNT] = {
    [LOAD_INPUT] = DOES_PORT, [STORE_OUTPUT] = DOES_PORT, [LOAD_CONTROL_POINT] = DOES_PORT,
    [LOAD_PATCH_CONSTANT] = DOES_PORT, [STORE_PATCH_CONSTANT] = DOES_PORT, [STORE_VERTEX] = DOES_PORT,
    [STORE_PRIMITIVE] = DOES_PORT, [VIEW_ID] = DOES_PORT, [ATTRIBUTE_AT_VERTEX] = DOES_PORT, [EVAL_SNAPPED] = DOES_PORT,
    [EVAL_SAMPLE_INDEX] = DOES_PORT, [EVAL_CENTROID] = DOES_PORT, [PRIMITIVE_ID] = DOES_PORT,
    [SAMPLE_INDEX] = DOES_PORT | DOES_DIFFER,

    [TEMP_LOAD] = DOES_READ, [TEMP_STORE] = DOES_WRITE, [COVERAGE] = DOES_DIFFER, [INNER_COVERAGE] = DOES_DIFFER,
    [DISCARD] = DOES_DISCARD, [EMIT_STREAM] = DOES_EMIT, [EMIT_THEN_CUT] = DOES_EMIT, [UPDATE_COUNTER] = ATOMIC,
    [ATOMIC_BINARY] = ATOMIC, [ATOMIC_EXCHANGE] = ATOMIC, [THREAD_ID] = DOES_DIFFER, [THREAD_IN_GROUP] = DOES_DIFFER,
    [FLAT_THREAD_IN_GROUP] = DOES_DIFFER, [WAVE_LANE_INDEX] = DOES_DIFFER, [IS_HELPER_LANE] = DOES_DIFFER,

    [SAMPLE] = DOES_GRADIENT, [SAMPLE_BIAS] = DOES_GRADIENT, [SAMPLE_CMP] = DOES_GRADIENT,
    [SAMPLE_CMP_BIAS] = DOES_GRADIENT, [CALCULATE_LOD] = DOES_GRADIENT,
    [SAMPLER_FEEDBACK] = DOES_GRADIENT | DOES_EFFECT, [SAMPLER_FEEDBACK_BIAS] = DOES_GRADIENT | DOES_EFFECT,
    [DERIV_COARSE_X] = DERIVES, [DERIV_COARSE_Y] = DERIVES, [DERIV_FINE_X] = DERIVES, [DERIV_FINE_Y] = DERIVES,

    [WAVE_IS_FIRST] = SCANS, [WAVE_ANY] = REDUCES, [WAVE_ALL] = REDUCES, [WAVE_ALL_EQUAL] = REDUCES | LANES,
    [WAVE_BALLOT] = REDUCES, [WAVE_READ_AT] = DOES_WAVE | LANES, [WAVE_READ_FIRST] = REDUCES | LANES,
    [WAVE_ACTIVE] = REDUCES | LANES, [WAVE_ACTIVE_BIT] = REDUCES | LANES, [WAVE_PREFIX] = SCANS | LANES,
    [WAVE_BIT_COUNT] = REDUCES, [WAVE_PREFIX_BIT_COUNT] = SCANS, [WAVE_MATCH] = SCANS,
    [WAVE_MULTI_PREFIX] = SCANS | LANES, [WAVE_MULTI_PREFIX_BIT_COUNT] = SCANS,
    [QUAD_READ_AT] = DOES_QUAD | DOES_AGREE | LANES, [QUAD_READ_ACROSS] = DOES_QUAD | LANES,
    [QUAD_VOTE] = DOES_QUAD | DOES_AGREE,
};
// clang-format on

static uint32_t operation_of(const Inst *inst) {
    return inst->op == OpDxilOperation ? dxil_opcode(inst) : DXIL_NO_OPCODE;
}

// An operand of a dx.op call, or NULL.
static Inst *operand(const Inst *call, uint32_t index) {
    return index + 2 < call->ref_count ? ir_ref(call, index + 2) : NULL;
}

// A constant operand, or one member of it; HONE_NONE for anything else.
static uint32_t constant_operand(const Inst *call, uint32_t index, uint32_t member) {
    const Inst *value = operand(call, index);
    if (value && value->op == OpConstantNull) return 0;
    if (value && value->op == OpConstantComposite) value = member < value->ref_count ? ir_ref(value, member) : NULL;
    uint32_t bits = 0;
    return value && constant_index(value, &bits) ? bits : HONE_NONE;
}

static uint32_t count_entries(Module *module) {
    if (dxil_program(module)->high_level)
        context_fail(module->context, HONE_ERROR_UNSUPPORTED,
                     "this is high-level DXIL, which must be lowered before it is analysed");
    return dxil_program(module)->entry_count;
}

static bool is_exported(const Module *module, const Function *function) {
    return dxil_program(module)->stage == DXIL_LIBRARY && linkage_is_external(dxil_function(module, function)->record);
}

// ---- Resources ----

enum { CLASS_SRV, CLASS_UAV };
enum { RESOURCE_SYMBOL = 1, RESOURCE_SHAPE = 6 };                    // operands of a resource's record
enum { BINDING_LOWER, BINDING_UPPER, BINDING_SPACE, BINDING_CLASS }; // members of a binding
enum { PROPERTY_UAV = 1 << 12 };

static const Metadata *resources_of(const Module *module, uint32_t resource_class) {
    const Metadata *classes = metadata_operand(module, metadata_named(module, "dx.resources"), 0);
    return metadata_operand(module, classes, resource_class);
}

// The record of a library's resource, or NULL.
static const Metadata *find_resource(const Module *module, uint32_t resource_class, const Inst *variable) {
    const Metadata *list = resources_of(module, resource_class);
    for (uint32_t i = 0; i < metadata_count(list); i++) {
        const Metadata *record = metadata_operand(module, list, i);
        const Inst *symbol = metadata_value(metadata_operand(module, record, RESOURCE_SYMBOL));
        if (symbol && (symbol->op == OpBitcast ? ir_ref(symbol, 0) : symbol) == variable) return record;
    }
    return NULL;
}

static const Storage read_only = {.kind = MEMORY_CONSTANT, .identity = ALIASED_MEMORY};

// Shader model 6.7 added a flag for the promise that earlier ones always made.
static bool uavs_may_alias(const DxilProgram *program) {
    return program->minor >= 7 && !(program->flags & DXIL_FLAG_NO_ALIASES);
}

// A range that is chosen at run time leaves the handle's origin unknown.
static Storage range_storage(const Module *module, uint32_t resource_class, uint32_t space, uint32_t range) {
    if (resource_class != CLASS_UAV && resource_class != HONE_NONE) return read_only;
    if (resource_class == HONE_NONE || range == HONE_NONE) return (Storage){.kind = MEMORY_NONE};
    const uint64_t own = (uint64_t)space << 32 | (range + 1);
    return (Storage){.kind = MEMORY_RESOURCE, .identity = uavs_may_alias(dxil_program(module)) ? ALIASED_MEMORY : own};
}

static Storage storage_of(const Module *module, const Inst *inst) {
    if (inst->op == OpVariable && ir_literal(inst, 0) == StorageClassUniform)
        return (Storage){MEMORY_RESOURCE, uavs_may_alias(dxil_program(module)) ? ALIASED_MEMORY : 0, .indirect = true};
    if (inst->op == OpVariable || inst->op == OpDxilAlloca)
        return (Storage){.kind =
                             type_storage_class(inst->type) == StorageClassWorkgroup ? MEMORY_GROUP : MEMORY_PRIVATE};
    switch (operation_of(inst)) {
    case CREATE_HANDLE: return range_storage(module, constant_operand(inst, 0, 0), 0, constant_operand(inst, 1, 0));
    case HANDLE_FROM_BINDING:
        return range_storage(module, constant_operand(inst, 0, BINDING_CLASS), constant_operand(inst, 0, BINDING_SPACE),
                             constant_operand(inst, 0, BINDING_LOWER));
    case HANDLE_FROM_HEAP: return (Storage){.kind = MEMORY_RESOURCE, .identity = ALIASED_MEMORY};
    case ANNOTATE_HANDLE: // of a UAV, it stands for what its operand does
        return constant_operand(inst, 1, 0) & PROPERTY_UAV ? (Storage){.kind = MEMORY_NONE} : read_only;
    case MESH_PAYLOAD: return read_only;
    case ALLOCATE_QUERY:
    case ALLOCATE_QUERY_2: return (Storage){.kind = MEMORY_PRIVATE};
    default: return (Storage){.kind = MEMORY_NONE};
    }
}

// An integer is a ray query, or the number of a temporary register.
static Storage stray_storage(const Inst *value) {
    const uint32_t storage_class = type_storage_class(value->type);
    if (storage_class == StorageClassWorkgroup) return (Storage){.kind = MEMORY_GROUP};
    return (Storage){.kind = storage_class == StorageClassFunction || value->type->op == OpTypeInt ? MEMORY_PRIVATE
                                                                                                   : MEMORY_RESOURCE};
}

// DXIL's ResourceKind, or 0 if it is not known.
static uint64_t shape_of(const Module *module, const Inst *handle, uint32_t resource_class) {
    const Metadata *record = NULL;
    const uint32_t operation = handle ? operation_of(handle) : DXIL_NO_OPCODE;
    if (operation == ANNOTATE_HANDLE) return constant_operand(handle, 1, 0) & 0xFF;
    if (operation == CREATE_HANDLE && constant_operand(handle, 0, 0) == resource_class)
        record = metadata_operand(module, resources_of(module, resource_class), constant_operand(handle, 1, 0));
    if (operation == HANDLE_FOR_LIBRARY && operand(handle, 0) && operand(handle, 0)->op == OpLoad)
        record = find_resource(module, resource_class, pointer_root(ir_ref(operand(handle, 0), 0)));
    return metadata_integer(metadata_operand(module, record, RESOURCE_SHAPE), 0);
}

// How many coordinates of a texture are spatial: an array's slice is not.
static uint32_t spatial_coordinates(const Module *module, const Inst *handle) {
    static const uint8_t by_shape[] = {3, 1, 2, 2, 3, 3, 1, 2, 2, 3}; // unknown, 1D, 2D, 2DMS, 3D, cube, and arrays
    const uint64_t shape = shape_of(module, handle, CLASS_SRV);
    return by_shape[shape < COUNT_OF(by_shape) ? shape : 0];
}

// A cell of a UAV is a component of a texel, or a word of a structure or of a raw buffer.
static void find_cells(const Module *module, const Inst *inst, uint32_t operation, Access *access) {
    enum { SHAPE_RAW = 11, SHAPE_STRUCTURED = 12, VALUES = 4 };
    const bool stores = operation == TEXTURE_STORE || operation == BUFFER_STORE || operation == RAW_STORE;
    const uint32_t first_value = operation == TEXTURE_STORE ? 4 : 3;
    if (!stores && operation != TEXTURE_LOAD && operation != BUFFER_LOAD && operation != RAW_LOAD) return;
    if (stores ? !operand(inst, first_value + VALUES) : type_member_count(inst->type) != VALUES + 1) return;
    const uint64_t shape = shape_of(module, access->handle, CLASS_UAV);
    const bool by_bytes = shape == SHAPE_RAW || shape == SHAPE_STRUCTURED;
    const uint32_t offset = by_bytes ? constant_operand(inst, shape == SHAPE_RAW ? 1 : 2, 0) : 0;
    const Inst *type = stores ? operand(inst, first_value)->type : type_member(inst->type, 0);
    if (!shape || offset % 4 || (by_bytes && type_width(type) != 32)) return;
    access->by_cells = true;
    access->first_cell = offset / 4;
    if (stores) access->stored = (Refs){inst->refs + 2 + first_value, VALUES};
}

// ---- Instructions ----

static bool is_ray_query_operation(uint32_t operation) {
    return (operation > ALLOCATE_QUERY && operation < ANNOTATE_HANDLE && operation != GEOMETRY_INDEX) ||
           operation == HIT_FROM_QUERY || operation == HIT_FROM_QUERY_WITH_ATTRIBUTES;
}

static uint32_t what_it_does(const Module *module, const Inst *inst) {
    if (inst->op == OpDxilAtomicRmw || inst->op == OpDxilCompareExchange) return DOES_ATOMIC | ATOMIC;
    if (inst->op != OpDxilOperation && inst->op != OpDxilIntrinsic && inst->op != OpFunctionCall)
        return shared_op_does(inst->op);
    const uint32_t operation = operation_of(inst);
    if (operation - FIRST_ARITHMETIC <= LAST_ARITHMETIC - FIRST_ARITHMETIC) return LANES;
    if (operation == WAVE_READ_AT && constant_operand(inst, 1, 0) != HONE_NONE) return REDUCES | LANES;
    if (operation < OPERATION_COUNT && operations[operation]) return operations[operation];
    if (operation == DIMENSIONS || operation == HANDLE_FOR_LIBRARY || operation == ANNOTATE_HANDLE) return 0;
    const DxilMemoryEffect effect = dxil_function(module, call_target(inst))->effect;
    if (is_ray_query_operation(operation)) return effect == DXIL_MAY_WRITE ? UPDATES : DOES_READ;
    if (effect != DXIL_MAY_WRITE) return effect == DXIL_READS_ONLY ? DOES_READ : 0;
    // A store does not pass on what the resource held.
    const bool has_handle = operand(inst, 0) && operand(inst, 0)->type->op == OpTypeStruct;
    const bool only_stores = inst->op == OpDxilOperation && inst->type->op == OpTypeVoid && has_handle;
    return only_stores ? DOES_WRITE | DOES_EFFECT : UPDATES | DOES_EFFECT;
}

static const Port *port_of(const Interface *interface, const DxilEntry *entry, DxilSignatureKind kind, uint32_t id) {
    if (id >= entry->signatures[kind].count) return NULL;
    while (kind > 0) id += entry->signatures[--kind].count;
    return &interface->ports.items[id];
}

// The input that an operation of its own reads, where the signature lists it.
static Access system_access(const Interface *interface, const DxilEntry *entry, uint32_t system_value) {
    const DxilSignature inputs = entry->signatures[DXIL_INPUTS];
    for (uint32_t i = 0; i < inputs.count; i++)
        if (inputs.elements[i].system_value == system_value)
            return (Access){.port = &interface->ports.items[i], .unseen_by_dxc = true};
    return (Access){0};
}

static Access port_access(Module *module, const Interface *interface, const Inst *inst, uint32_t operation) {
    enum { SEMANTIC_PRIMITIVE_ID = 10, SEMANTIC_SAMPLE_INDEX = 12 };
    if (!interface->ports.count) return (Access){0}; // an exported function
    const DxilEntry *entry = &dxil_program(module)->entries[interface->index];
    const bool is_hull = interface->stage == HONE_STAGE_HULL;
    Access access = {.row = operand(inst, 1), .column = constant_operand(inst, 2, 0), .unseen_by_dxc = true};
    DxilSignatureKind kind = DXIL_INPUTS;
    switch (operation) {
    case VIEW_ID: return (Access){.port = &VECTOR_LAST(interface->ports)};
    case PRIMITIVE_ID: return system_access(interface, entry, SEMANTIC_PRIMITIVE_ID);
    case SAMPLE_INDEX: return system_access(interface, entry, SEMANTIC_SAMPLE_INDEX);
    case LOAD_INPUT: access.unseen_by_dxc = false; break;
    case LOAD_CONTROL_POINT: kind = is_hull ? DXIL_OUTPUTS : DXIL_INPUTS, access.unseen_by_dxc = false; break;
    case LOAD_PATCH_CONSTANT: kind = DXIL_PATCH_CONSTANTS, access.unseen_by_dxc = is_hull; break;
    case STORE_OUTPUT:
    case STORE_VERTEX:
    case STORE_PATCH_CONSTANT:
    case STORE_PRIMITIVE:
        kind = operation == STORE_OUTPUT || operation == STORE_VERTEX ? DXIL_OUTPUTS : DXIL_PATCH_CONSTANTS;
        access.value = operand(inst, 3);
        access.unseen_by_dxc = false;
        break;
    default: break;
    }
    access.port = port_of(interface, entry, kind, constant_operand(inst, 0, 0));
    if (!access.port || access.column >= access.port->columns || (access.value && access.port->kind != PORT_OUTPUT))
        ir_fail_at(module, inst, HONE_ERROR_INVALID, "the signature has no such element and column");
    return access;
}

static Access access_of(Module *module, const Interface *interface, const Inst *inst) {
    const uint32_t operation = operation_of(inst);
    if (operation < OPERATION_COUNT && operations[operation] & DOES_PORT)
        return port_access(module, interface, inst, operation);
    Access access = {0};
    if (operation == EMIT_STREAM || operation == EMIT_THEN_CUT) access.stream = constant_operand(inst, 0, 0);
    if (is_ray_query_operation(operation) || operation <= TEMP_STORE) access.handle = operand(inst, 0);
    for (uint32_t i = 1; !access.handle && inst->op != OpDxilAtomicRmw && i < inst->ref_count; i++) {
        const Inst *type = ir_ref(inst, i)->type;
        if (type->op == OpTypeStruct && type->flags & FLAG_OPAQUE) access.handle = ir_ref(inst, i);
    }
    if (access.handle) find_cells(module, inst, operation, &access);
    return access;
}

static Gradient gradient_of(const Module *module, const Inst *inst) {
    const uint32_t operation = operation_of(inst);
    if (operation >= DERIV_COARSE_X && operation <= DERIV_FINE_Y) return (Gradient){2, 1, UINT32_MAX, false};
    const uint32_t texture = operation == SAMPLER_FEEDBACK || operation == SAMPLER_FEEDBACK_BIAS;
    return (Gradient){4 + texture, spatial_coordinates(module, operand(inst, texture)), 1, true};
}

// "dx.op.sampleBias.f32" is SampleBias.
static const char *spelling_of(Module *module, const Inst *inst) {
    const uint32_t operation = operation_of(inst);
    static const char *const derivatives[] = {"ddx", "ddy", "ddx_fine", "ddy_fine"};
    if (operation - DERIV_COARSE_X < COUNT_OF(derivatives)) return derivatives[operation - DERIV_COARSE_X];
    if (operation == CALCULATE_LOD) return "CalculateLevelOfDetail";
    const char *callee = inst->op == OpDxilOperation ? name_of(module, ir_ref(inst, 0), NO_MEMBER) : NULL;
    if (callee && strncmp(callee, "dx.op.", 6) == 0) {
        const size_t length = strcspn(callee + 6, ".");
        char *name = arena_copy(module->arena, callee + 6, length + 1);
        name[length] = '\0';
        if (name[0] >= 'a' && name[0] <= 'z') name[0] = (char)(name[0] - 'a' + 'A');
        return name;
    }
    const char *name = inst->op >= OP_DIALECT_FIRST ? dxil_op_spelling(inst->op) : op_spelling(inst->op);
    return name ? name : "instruction";
}

static const char *source_of(Module *module, const Inst *name) {
    const Metadata *files = metadata_named(module, "dx.source.contents");
    if (!files) files = metadata_named(module, "llvm.dbg.contents");
    for (uint32_t i = 0; i < metadata_count(files); i++) {
        const Metadata *file = metadata_operand(module, files, i), *its_name = metadata_operand(module, file, 0);
        if (its_name && its_name->inst == name) return metadata_string(metadata_operand(module, file, 1));
    }
    return NULL;
}

const Queries dxil_queries = {
    .entry_count = count_entries,
    .interface = dxil_interface,
    .is_exported = is_exported,
    .storage = storage_of,
    .stray_storage = stray_storage,
    .does = what_it_does,
    .access = access_of,
    .gradient = gradient_of,
    .spelling = spelling_of,
    .source = source_of,
    .analysed_by_dxc = true,
};
