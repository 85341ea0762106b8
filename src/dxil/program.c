// The shader model, entry points and signatures, from the metadata.
#include "dxil/module.h"

enum { PROPERTY_FLAGS = 0, PROPERTY_HULL_STATE = 3, PROPERTY_STAGE = 8 };

enum {
    ELEMENT_ID, // DXC and its validator go by the position instead
    ELEMENT_NAME,
    ELEMENT_TYPE,
    ELEMENT_SYSTEM_VALUE,
    ELEMENT_INDICES,
    ELEMENT_INTERPOLATION,
    ELEMENT_ROWS,
    ELEMENT_COLUMNS,
    ELEMENT_START_ROW,
    ELEMENT_START_COLUMN,
};

// An element that is not allocated has no rows to stay within, but no signature that DXC allows comes near this.
enum { MAX_SIGNATURE_ROWS = 1024 };

const DxilProgram *dxil_program(const Module *module) { return &dxil_of(module)->program; }

const char *dxil_stage_name(DxilStage stage) {
    static const char *const names[DXIL_UNKNOWN_STAGE + 1] = {
        "pixel",    "vertex",         "geometry",      "hull",    "domain",      "compute",
        "library",  "ray-generation", "intersection",  "any-hit", "closest-hit", "miss",
        "callable", "mesh",           "amplification", "node",    "unknown"};
    return names[stage];
}

bool setting_contains(const Module *module, uint32_t code, const char *text) {
    const Records settings = dxil_of(module)->settings;
    for (uint32_t i = 0; i < settings.count; i++) {
        const Record record = settings.items[i];
        for (uint32_t start = 0; record.code == code && start < record.count; start++) {
            uint32_t same = 0;
            while (text[same] && start + same < record.count && record.operands[start + same] == (uint8_t)text[same])
                same++;
            if (!text[same]) return true;
        }
    }
    return false;
}

static uint32_t field(const Module *module, const Metadata *node, uint32_t index) {
    return (uint32_t)metadata_integer(metadata_operand(module, node, index), 0);
}

static DxilElement read_element(Module *module, const Metadata *node, uint32_t id) {
    const Metadata *properties = metadata_operand(module, node, ELEMENT_PROPERTIES);
    DxilElement element = {
        .name = metadata_string(metadata_operand(module, node, ELEMENT_NAME)),
        .system_value = field(module, node, ELEMENT_SYSTEM_VALUE),
        .interpolation = field(module, node, ELEMENT_INTERPOLATION),
        .rows = field(module, node, ELEMENT_ROWS),
        .columns = field(module, node, ELEMENT_COLUMNS),
        .start_row = -1,
        .start_column = -1,
        .stream = (uint32_t)metadata_integer(metadata_tagged(module, properties, ELEMENT_STREAM_TAG), 0),
        .dynamic_mask = metadata_integer(metadata_tagged(module, properties, ELEMENT_DYNAMIC_MASK_TAG), 0) & 15,
    };
    element.psv_dynamic_mask = element.dynamic_mask;
    bool valid = metadata_count(node) > ELEMENT_PROPERTIES && element.name && element.rows - 1 < MAX_SIGNATURE_ROWS &&
                 element.columns - 1 < 4 && element.stream < DXIL_MAX_STREAMS;
    const uint32_t row = field(module, node, ELEMENT_START_ROW), column = field(module, node, ELEMENT_START_COLUMN);
    if (row != UINT32_MAX) {
        valid &= (uint64_t)row + element.rows <= DXIL_MAX_ROWS && (uint64_t)column + element.columns <= 4;
        element.start_row = (int32_t)(row % DXIL_MAX_ROWS);
        element.start_column = (int32_t)(column % 4);
    }
    if (!valid)
        context_fail(module->context, HONE_ERROR_INVALID, "signature element %u is malformed or out of range", id);

    const Metadata *listed = metadata_operand(module, node, ELEMENT_INDICES);
    uint32_t *indices = ARENA_ARRAY(module->arena, uint32_t, element.rows);
    for (uint32_t i = 0; i < element.rows; i++) indices[i] = field(module, listed, i);
    element.semantic_indices = indices;
    return element;
}

static DxilSignature read_signature(Module *module, const Metadata *list) {
    const uint32_t count = metadata_count(list);
    DxilElement *elements = ARENA_ARRAY(module->arena, DxilElement, count);
    for (uint32_t i = 0, rows = 0; i < count; i++) {
        elements[i] = read_element(module, metadata_operand(module, list, i), i);
        rows += elements[i].rows;
        if (rows > MAX_SIGNATURE_ROWS)
            context_fail(module->context, HONE_ERROR_INVALID, "a signature has more than %d rows", MAX_SIGNATURE_ROWS);
    }
    return (DxilSignature){elements, count};
}

static Function *entry_function(Module *module, const Metadata *node, const char *entry) {
    const Inst *value = metadata_value(node);
    if (!value || value->op != OpFunction || !value->function->entry)
        context_fail(module->context, HONE_ERROR_INVALID, "a function of entry point '%s' has no body", entry);
    value->function->is_entry_point = true;
    return value->function;
}

static DxilStage stage_numbered(uint64_t number) {
    return number < DXIL_UNKNOWN_STAGE ? (DxilStage)number : DXIL_UNKNOWN_STAGE;
}

static void read_entry(Module *module, const Metadata *node) {
    DxilProgram *program = &dxil_of(module)->program;
    const Metadata *function = metadata_operand(module, node, ENTRY_FUNCTION);
    const Metadata *properties = metadata_operand(module, node, ENTRY_PROPERTIES);
    program->flags |= metadata_integer(metadata_tagged(module, properties, PROPERTY_FLAGS), 0);
    if (program->stage == DXIL_LIBRARY && !function) return;

    const Metadata *hull = metadata_tagged(module, properties, PROPERTY_HULL_STATE);
    DxilEntry entry = {
        .name = metadata_string(metadata_operand(module, node, ENTRY_NAME)),
        .stage = stage_numbered(metadata_integer(metadata_tagged(module, properties, PROPERTY_STAGE), program->stage)),
        .passes_through = hull && !function};
    if (!entry.name) context_fail(module->context, HONE_ERROR_INVALID, "an entry point has no name");
    Function *patch = hull ? entry_function(module, metadata_operand(module, hull, 0), entry.name) : NULL;
    entry.function = entry.passes_through ? patch : entry_function(module, function, entry.name);
    if (!entry.passes_through) entry.patch_constant_function = patch;
    const Metadata *signatures = metadata_operand(module, node, ENTRY_SIGNATURES);
    for (uint32_t kind = 0; kind < DXIL_SIGNATURE_KINDS; kind++)
        entry.signatures[kind] = read_signature(module, metadata_operand(module, signatures, kind));
    program->entries[program->entry_count++] = entry;
}

// A high-level module lists its shaders as {function, stage, ...}, and a hull shader's patch-constant function next.
static void read_high_level_entry(Module *module, const Metadata *node) {
    DxilProgram *program = &dxil_of(module)->program;
    const Inst *value = metadata_value(metadata_operand(module, node, 0));
    if (!value || value->op != OpFunction || !value->function->entry) return;
    const char *name = name_of(module, value, NO_MEMBER);
    DxilEntry entry = {.name = name ? name : "",
                       .function = entry_function(module, metadata_operand(module, node, 0), ""),
                       .stage = stage_numbered(field(module, node, 1))};
    if (entry.stage == DXIL_HULL)
        entry.patch_constant_function = entry_function(module, metadata_operand(module, node, 2), entry.name);
    program->entries[program->entry_count++] = entry;
}

static DxilStage stage_named(const char *name) {
    static const char *const names[DXIL_UNKNOWN_STAGE] = {"ps", "vs", "gs", "hs", "ds", "cs", "lib", [DXIL_MESH] = "ms",
                                                          "as"};
    for (int stage = 0; stage < DXIL_UNKNOWN_STAGE; stage++)
        if (names[stage] && !strcmp(names[stage], name)) return (DxilStage)stage;
    return DXIL_UNKNOWN_STAGE;
}

void program_read(Module *module) {
    DxilProgram *program = &dxil_of(module)->program;
    const Metadata *model = metadata_operand(module, metadata_named(module, "dx.shaderModel"), 0);
    const char *kind = metadata_string(metadata_operand(module, model, 0));
    if (!kind) {
        // Between two of its passes, DXC may hold all that it knows of the shader in memory alone.
        if (dxil_of(module)->container.part_count || !setting_contains(module, MODULE_TRIPLE, "dxil-"))
            context_fail(module->context, HONE_ERROR_UNSUPPORTED, "the bitcode is not DXIL: it has no shader model");
        *program = (DxilProgram){.stage = DXIL_UNKNOWN_STAGE, .high_level = true};
        return;
    }
    program->stage = stage_named(kind);
    program->major = field(module, model, 1);
    program->minor = field(module, model, 2);
    program->high_level = metadata_named(module, "dx.options") != NULL;

    const Metadata *list = metadata_named(module, program->high_level ? "dx.fnprops" : "dx.entryPoints");
    program->entries = ARENA_ARRAY(module->arena, DxilEntry, metadata_count(list));
    for (uint32_t i = 0; i < metadata_count(list); i++)
        (program->high_level ? read_high_level_entry : read_entry)(module, metadata_operand(module, list, i));
}
