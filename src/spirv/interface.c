// Names and places each scalar of an entry point's inputs and outputs.
#include "ir/annotations.h"
#include "ir/types.h"
#include "spirv/queries.h"
#include "spirv/spirv.h"

enum { MOST_SCALARS = 4096, DEEPEST_INTERFACE = 16 };

typedef struct Lister {
    Module *module;
    Interface interface;
    Inst *variable;
    uint32_t model;
    ScalarVector *scalars;
    VECTOR(Literals) paths; // of the variable's scalars
    uint32_t path[DEEPEST_INTERFACE + 1];
    uint32_t depth, members; // of the path; how many have been visited
    Text name;
    uint32_t location, component; // the next free location or HONE_NONE, and where each starts
} Lister;

static const char *copy_name(const Lister *lister) {
    return arena_copy(lister->module->arena, lister->name.items, (size_t)lister->name.count + 1);
}

static void cut_name(Lister *lister, uint32_t length) { lister->name.items[lister->name.count = length] = '\0'; }

static void step_in(Lister *lister, uint32_t index) {
    if (lister->depth == DEEPEST_INTERFACE || ++lister->members > 4 * MOST_SCALARS ||
        lister->scalars->count >= MOST_SCALARS)
        context_fail(lister->module->context, HONE_ERROR_LIMIT,
                     "the interface of '%s' is past the limit of %d scalars or %d levels", lister->interface.name,
                     MOST_SCALARS, DEEPEST_INTERFACE);
    lister->path[lister->depth++] = index;
}

// A 64-bit scalar takes two components, and goes by the first.
static void list_vector(Lister *lister, Inst *type, bool varies) {
    Arena *arena = lister->module->arena;
    const uint32_t step = type_width(type_scalar(type)) == 64 ? 2 : 1, length = lister->name.count;
    const bool is_placed = lister->location < UINT16_MAX;
    for (uint32_t lane = 0; lane < type_lanes(type); lane++) {
        step_in(lister, lane);
        if (type->op != OpTypeVector) lister->depth--;
        if (type->op == OpTypeVector && type_lanes(type) > 4) text_append(arena, &lister->name, "[%u]", lane);
        if (type->op == OpTypeVector && type_lanes(type) <= 4) text_append(arena, &lister->name, ".%c", "xyzw"[lane]);
        const hone_scalar scalar = {copy_name(lister), lister->interface.elements.count - 1, lane,
                                    is_placed ? 4 * lister->location + lister->component + step * lane : HONE_NONE};
        VECTOR_PUSH(arena, *lister->scalars, scalar);
        if (lister->scalars == &lister->interface.inputs) VECTOR_PUSH(arena, lister->interface.varies, varies);
        const Literals path = {arena_copy(arena, lister->path, lister->depth * sizeof(uint32_t)), lister->depth};
        VECTOR_PUSH(arena, lister->paths, path);
        lister->depth -= type->op == OpTypeVector;
        cut_name(lister, length);
    }
    if (is_placed) lister->location += (step * type_lanes(type) + 3) / 4;
}

static void name_member(Lister *lister, const Inst *type, uint32_t member) {
    Module *module = lister->module;
    const char *name = name_of(module, type, member), *dot = lister->name.count ? "." : "";
    if (!name || !*name) name = built_in_spelling(decoration_value(module, type, member, DecorationBuiltIn, HONE_NONE));
    if (name)
        text_append(module->arena, &lister->name, "%s%s", dot, name);
    else
        text_append(module->arena, &lister->name, "%smember%u", dot, member);
}

static bool is_uninterpolated(const Module *module, const Inst *inst, uint32_t member) {
    static const uint32_t decorations[] = {DecorationFlat, DecorationPerPrimitiveEXT, DecorationPerVertexKHR,
                                           DecorationExplicitInterpAMD};
    for (size_t i = 0; i < COUNT_OF(decorations); i++)
        if (decoration_find(module, inst, member, decorations[i])) return true;
    return false;
}

static void list_type(Lister *lister, Inst *type, bool varies) {
    const uint32_t count = type_member_count(type), length = lister->name.count;
    if (!type_is_aggregate(type) && type->op != OpTypeMatrix && type->op != OpTypeRuntimeArray) {
        list_vector(lister, type, varies);
        return;
    }
    const bool unsized = !count && type->op != OpTypeStruct; // its elements share their scalars
    for (uint32_t i = 0; i < count + unsized; i++) {
        step_in(lister, unsized ? SOME_MEMBER : i);
        if (type->op == OpTypeStruct)
            name_member(lister, type, i);
        else
            text_append(lister->module->arena, &lister->name, unsized ? "[]" : "[%u]", i);
        list_type(lister, ir_ref(type, type->op == OpTypeStruct ? i : 0),
                  varies && !is_uninterpolated(lister->module, type, i));
        cut_name(lister, length);
        lister->depth--;
    }
}

// A decoration of the block's member, or else of the variable.
static uint32_t either_value(const Lister *lister, const Inst *block, uint32_t member, uint32_t decoration,
                             uint32_t absent) {
    absent = decoration_value(lister->module, lister->variable, NO_MEMBER, decoration, absent);
    return block ? decoration_value(lister->module, block, member, decoration, absent) : absent;
}

static bool either_has(const Lister *lister, const Inst *block, uint32_t member, uint32_t decoration) {
    if (!block) return is_decorated_anywhere(lister->module, lister->variable, decoration); // as in an array of blocks
    return is_decorated(lister->module, lister->variable, decoration) ||
           decoration_find(lister->module, block, member, decoration);
}

// A quad has one primitive, layer and sample index.
static bool built_in_varies(uint32_t built_in) {
    static const uint32_t varying[] = {BuiltInFragCoord,
                                       BuiltInPointCoord,
                                       BuiltInSampleMask,
                                       BuiltInHelperInvocation,
                                       BuiltInClipDistance,
                                       BuiltInCullDistance,
                                       BuiltInFullyCoveredEXT,
                                       BuiltInBaryCoordKHR,
                                       BuiltInBaryCoordNoPerspKHR,
                                       BuiltInLocalInvocationId,
                                       BuiltInGlobalInvocationId,
                                       BuiltInLocalInvocationIndex,
                                       BuiltInSubgroupLocalInvocationId};
    for (size_t i = 0; i < COUNT_OF(varying); i++)
        if (varying[i] == built_in) return true;
    return (built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask) ||
           (built_in >= BuiltInBaryCoordNoPerspAMD && built_in <= BuiltInBaryCoordPullModelAMD);
}

// These are per patch or per primitive without a decoration to say so.
static bool built_in_is_per_patch(uint32_t built_in) {
    return built_in == BuiltInTessLevelOuter || built_in == BuiltInTessLevelInner ||
           built_in == BuiltInPrimitiveIndicesNV ||
           (built_in >= BuiltInPrimitivePointIndicesEXT && built_in <= BuiltInPrimitiveTriangleIndicesEXT);
}

static void list_view(Lister *lister) {
    Arena *arena = lister->module->arena;
    const Literals path = {arena_copy(arena, lister->path, lister->depth * sizeof(uint32_t)), lister->depth};
    const Literals *paths = arena_copy(arena, &path, sizeof(path));
    VECTOR_PUSH(arena, lister->interface.ports,
                (Port){.kind = PORT_VIEW, .count = 1, .variable = lister->variable, .paths = paths});
    lister->interface.uses_view = true;
}

// `block` is NULL when the element is the whole variable.
static void list_element(Lister *lister, Inst *type, const Inst *block, uint32_t member) {
    Module *module = lister->module;
    Interface *interface = &lister->interface;
    const uint32_t built_in = either_value(lister, block, member, DecorationBuiltIn, HONE_NONE);
    if (block) lister->location = decoration_value(module, block, member, DecorationLocation, lister->location);
    if (built_in != HONE_NONE || either_value(lister, block, member, DecorationIndex, 0)) lister->location = HONE_NONE;
    lister->component = either_value(lister, block, member, DecorationComponent, 0) % 4;
    const bool is_output = lister->scalars == &interface->outputs;
    if (built_in == BuiltInViewIndex && !is_output) {
        list_view(lister);
        return;
    }
    const hone_element element = {
        .name = copy_name(lister),
        .is_output = is_output,
        .per_patch = either_has(lister, block, member, DecorationPatch) || built_in_is_per_patch(built_in) ||
                     (is_output && either_has(lister, block, member, DecorationPerPrimitiveEXT)),
        .stream = is_output ? either_value(lister, block, member, DecorationStream, 0) : 0};
    const bool is_flat =
        is_uninterpolated(module, lister->variable, NO_MEMBER) || (block && is_uninterpolated(module, block, member));
    VECTOR_PUSH(module->arena, interface->elements, element);
    list_type(lister, type, built_in == HONE_NONE ? !is_flat : built_in_varies(built_in));
}

bool has_vertex_array(const Module *module, const Inst *variable, uint32_t model) {
    const Inst *type = type_pointee(variable->type);
    if (!type || !type_is_array(type)) return false;
    const bool is_input = type_storage_class(variable->type) == StorageClassInput;
    const uint32_t built_in = decoration_value(module, variable, NO_MEMBER, DecorationBuiltIn, HONE_NONE);
    switch (model) {
    case ExecutionModelTessellationControl:
    case ExecutionModelTessellationEvaluation:
        if (built_in == BuiltInTessLevelOuter || built_in == BuiltInTessLevelInner) return false;
        return (is_input || model == ExecutionModelTessellationControl) &&
               !is_decorated_anywhere(module, variable, DecorationPatch);
    case ExecutionModelGeometry: return is_input;
    case ExecutionModelMeshEXT:
    case ExecutionModelMeshNV: return !is_input && built_in != BuiltInPrimitiveIndicesNV;
    default: return is_decorated_anywhere(module, variable, DecorationPerVertexKHR);
    }
}

static void name_variable(Lister *lister, bool is_block) {
    Module *module = lister->module;
    const char *name = name_of(module, lister->variable, NO_MEMBER);
    if (!name || !*name) name = built_in_spelling(either_value(lister, NULL, 0, DecorationBuiltIn, HONE_NONE));
    lister->name.count = 0;
    if (name || (is_block && (lister->location == HONE_NONE || name_of(module, lister->variable, NO_MEMBER))))
        text_append(module->arena, &lister->name, "%s", name ? name : "");
    else if (lister->location == HONE_NONE)
        text_append(module->arena, &lister->name, "%%%u", lister->variable->id);
    else
        text_append(module->arena, &lister->name, "location%u", lister->location);
    const uint32_t component = either_value(lister, NULL, 0, DecorationComponent, 0);
    const uint32_t index = either_value(lister, NULL, 0, DecorationIndex, 0);
    if (!name && component + index) text_append(module->arena, &lister->name, "_%u", component + index);
}

static void list_variable(Lister *lister, Inst *variable, bool is_output) {
    Module *module = lister->module;
    Interface *interface = &lister->interface;
    lister->variable = variable;
    Inst *type = type_pointee(variable->type);
    lister->scalars = is_output ? &interface->outputs : &interface->inputs;
    lister->paths.count = lister->depth = 0;
    lister->location = either_value(lister, NULL, 0, DecorationLocation, HONE_NONE);
    if (has_vertex_array(module, variable, lister->model)) {
        step_in(lister, SOME_MEMBER);
        type = ir_ref(type, 0);
    }
    const uint32_t first = lister->scalars->count;
    const bool is_block = type->op == OpTypeStruct && decoration_find(module, type, NO_MEMBER, DecorationBlock);
    name_variable(lister, is_block);
    if (!is_block) list_element(lister, type, NULL, 0);
    for (uint32_t member = 0, length = lister->name.count; is_block && member < type->ref_count; member++) {
        step_in(lister, member);
        name_member(lister, type, member);
        list_element(lister, ir_ref(type, member), type, member);
        cut_name(lister, length);
        lister->depth--;
    }
    const Port port = {.kind = is_output ? PORT_OUTPUT : PORT_INPUT,
                       .first = first,
                       .count = lister->paths.count,
                       .shared =
                           is_output && (interface->stage == HONE_STAGE_HULL || interface->stage == HONE_STAGE_MESH),
                       .variable = variable,
                       .paths = arena_copy(module->arena, lister->paths.items, lister->paths.count * sizeof(Literals))};
    VECTOR_PUSH(module->arena, interface->ports, port);
}

static void set_stage(Interface *interface, uint32_t model) {
    static const struct {
        uint32_t model;
        hone_stage stage;
        const char *name;
    } stages[] = {{ExecutionModelVertex, HONE_STAGE_VERTEX, "vertex"},
                  {ExecutionModelTessellationControl, HONE_STAGE_HULL, "tessellation-control"},
                  {ExecutionModelTessellationEvaluation, HONE_STAGE_DOMAIN, "tessellation-evaluation"},
                  {ExecutionModelGeometry, HONE_STAGE_GEOMETRY, "geometry"},
                  {ExecutionModelFragment, HONE_STAGE_PIXEL, "fragment"},
                  {ExecutionModelMeshEXT, HONE_STAGE_MESH, "mesh"},
                  {ExecutionModelMeshNV, HONE_STAGE_MESH, "mesh"},
                  {ExecutionModelTaskEXT, HONE_STAGE_OTHER, "task"},
                  {ExecutionModelTaskNV, HONE_STAGE_OTHER, "task"},
                  {ExecutionModelGLCompute, HONE_STAGE_OTHER, "compute"},
                  {ExecutionModelKernel, HONE_STAGE_OTHER, "kernel"},
                  {ExecutionModelRayGenerationKHR, HONE_STAGE_OTHER, "ray-generation"},
                  {ExecutionModelIntersectionKHR, HONE_STAGE_OTHER, "intersection"},
                  {ExecutionModelAnyHitKHR, HONE_STAGE_OTHER, "any-hit"},
                  {ExecutionModelClosestHitKHR, HONE_STAGE_OTHER, "closest-hit"},
                  {ExecutionModelMissKHR, HONE_STAGE_OTHER, "miss"},
                  {ExecutionModelCallableKHR, HONE_STAGE_OTHER, "callable"}};
    interface->stage = HONE_STAGE_OTHER;
    interface->stage_name = "unknown";
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        if (stages[i].model != model) continue;
        interface->stage = stages[i].stage;
        interface->stage_name = stages[i].name;
    }
}

Interface spirv_interface(Module *module, uint32_t entry) {
    const Inst *point = module->entry_points.items[entry];
    Lister lister = {.module = module};
    VECTOR_RESERVE(module->arena, lister.paths, 16);
    lister.interface.name = string_unpack(module, literals_from(point, 1));
    lister.interface.roots[0] = ir_ref(point, 0)->function;
    if (!lister.interface.roots[0]->entry)
        context_fail(module->context, HONE_ERROR_INVALID, "the entry point '%s' has no body", lister.interface.name);
    lister.model = ir_literal(point, 0);
    set_stage(&lister.interface, lister.model);
    const uint32_t listed = ir_new_mark(module);
    for (uint32_t i = 1; i < point->ref_count; i++) {
        Inst *variable = ir_ref(point, i);
        if (variable->op != OpVariable || variable->block || !type_pointee(variable->type) || variable->mark == listed)
            continue;
        variable->mark = listed;
        const uint32_t storage = ir_literal(variable, 0);
        if (storage == StorageClassInput || storage == StorageClassOutput)
            list_variable(&lister, variable, storage == StorageClassOutput);
    }
    return lister.interface;
}
