// Puts the stages in order and runs the steps: forwarding from the first stage to the last, then trimming back again.
#include "link/link.h"

#include "api/load.h"
#include "api/run.h"
#include "opt/passes.h"

typedef struct Linker {
    const hone_bytes *modules;
    size_t count;
    const hone_options *options;
    bool pack;
    hone_link_result *result;

    Stage stages[MAX_STAGES];
    uint32_t allowed[MAX_STAGES], made[MAX_STAGES]; // the moves between each stage and the one before it
    uint64_t alone[MAX_STAGES];                     // how many instructions each has before linking
    hone_linked_stage *linked;
    Sightings sightings;
} Linker;

// ---- The chain of stages ----

typedef enum Kind { VERTEX, CONTROL, EVALUATION, GEOMETRY, TASK, MESH, FRAGMENT, NOT_GRAPHICS } Kind;

static const struct {
    const char *name;
    uint32_t feeds; // a bit for each Kind
} kinds[] = {
    [VERTEX] = {"vertex", 1 << CONTROL | 1 << GEOMETRY | 1 << FRAGMENT},
    [CONTROL] = {"tessellation control", 1 << EVALUATION},
    [EVALUATION] = {"tessellation evaluation", 1 << GEOMETRY | 1 << FRAGMENT},
    [GEOMETRY] = {"geometry", 1 << FRAGMENT},
    [TASK] = {"task", 1 << MESH},
    [MESH] = {"mesh", 1 << FRAGMENT},
    [FRAGMENT] = {"fragment", 0},
};

static Kind kind_of(const Stage *stage) {
    switch (stage->model) {
    case ExecutionModelVertex: return VERTEX;
    case ExecutionModelTessellationControl: return CONTROL;
    case ExecutionModelTessellationEvaluation: return EVALUATION;
    case ExecutionModelGeometry: return GEOMETRY;
    case ExecutionModelTaskEXT:
    case ExecutionModelTaskNV: return TASK;
    case ExecutionModelMeshEXT:
    case ExecutionModelMeshNV: return MESH;
    case ExecutionModelFragment: return FRAGMENT;
    default: return NOT_GRAPHICS;
    }
}

static Stage load_stage(hone_context *context, const Linker *linker, size_t position) {
    linker->result->failed = position;
    Module *module = module_load(context, linker->modules[position].data, linker->modules[position].size);
    if (module->dialect != DIALECT_SPIRV) context_fail(context, HONE_ERROR_UNSUPPORTED, "only SPIR-V can be linked");
    if (module->entry_points.count != 1)
        context_fail(context, HONE_ERROR_UNSUPPORTED, "a stage must have one entry point, but the module has %u",
                     module->entry_points.count);
    Stage stage = {.module = module, .position = position, .model = ir_literal(module->entry_points.items[0], 0)};
    if (kind_of(&stage) == NOT_GRAPHICS)
        context_fail(context, HONE_ERROR_ARGUMENT, "the module is not a stage of a graphics pipeline");
    stage.name = kinds[kind_of(&stage)].name;
    return stage;
}

// From here on, errors are about this stage.
static Stage *enter(Linker *linker, size_t index) {
    linker->result->failed = linker->stages[index].position;
    return &linker->stages[index];
}

static void load_stages(hone_context *context, Linker *linker) {
    Stage *stages = linker->stages;
    for (size_t i = 0; i < linker->count; i++) {
        const Stage stage = load_stage(context, linker, i);
        size_t at = i;
        for (; at && kind_of(&stages[at - 1]) > kind_of(&stage); at--) stages[at] = stages[at - 1];
        stages[at] = stage;
    }
    for (size_t i = 1; i < linker->count; i++) {
        const Stage *stage = enter(linker, i);
        if (kind_of(stage) == kind_of(&stages[i - 1]))
            context_fail(context, HONE_ERROR_ARGUMENT, "there are two %s stages", stage->name);
        if (!(kinds[kind_of(&stages[i - 1])].feeds >> kind_of(stage) & 1))
            context_fail(context, HONE_ERROR_ARGUMENT, "a %s stage cannot follow a %s stage", stage->name,
                         stages[i - 1].name);
    }
}

// ---- One attempt ----

// As many as will be written, debug information aside.
static uint64_t count_instructions(Module *module) {
    const InstVector code = list_code(module);
    uint64_t count = 0;
    for (uint32_t i = 0; i < code.count; i++) {
        const Inst *inst = code.items[i];
        if (inst->op == OpFunction || inst->op == OpFunctionParameter) continue;
        count += !op_has(inst->op, TRAIT_DEBUG);
        if (!inst->next) count += inst->block->merge ? 2 : 1;
    }
    return count;
}

static void optimize_again(const Linker *linker, const Stage *stage) {
    pipeline_run(stage->module, linker->options, engines_to_repeat(linker->options));
}

// A task stage passes a payload, not varyings.
static void find_sides(Linker *linker, size_t index) {
    Stage *stage = enter(linker, index);
    if (kind_of(stage) == TASK) return;
    if (index && kind_of(stage) != MESH) stage->inputs = side_create(stage, StorageClassInput);
    if (index + 1 < linker->count) stage->outputs = side_create(stage, StorageClassOutput);
}

static void prepare_stage(Linker *linker, size_t index) {
    Stage *stage = enter(linker, index);
    run_steps(stage->module, linker->options);
    stage->inputs = stage->outputs = (Side){.stage = stage};
    find_sides(linker, index);
    linker->alone[index] = count_instructions(stage->module);
    linker->made[index] = 0;
    linker->linked[stage->position] =
        (hone_linked_stage){.stage = stage->name, .before = side_measure(&stage->outputs)};
    sight_resources(&linker->sightings, stage, false);
}

static void link_forwards(Linker *linker) {
    for (size_t i = 1; i < linker->count; i++) {
        Stage *reader = enter(linker, i), *writer = reader - 1;
        find_live_inputs(reader, true);
        sides_match(&writer->outputs, &reader->inputs);
        linker->made[i] = forward_varyings(writer, reader, linker->allowed[i], linker->options->strict_float);
        if (linker->made[i]) optimize_again(linker, reader);
    }
}

static void link_backwards(Linker *linker) {
    for (size_t i = linker->count - 1; i > 0; i--) {
        Stage *reader = enter(linker, i);
        if (linker->made[i] || reader->outputs.leaves.count) find_live_inputs(reader, false);
        Stage *writer = enter(linker, i - 1);
        if (trim_varyings(writer, reader)) optimize_again(linker, writer);
    }
}

static void reshape_interfaces(Linker *linker) {
    for (size_t i = 1; i < linker->count; i++) {
        Stage *reader = enter(linker, i);
        linker->made[i] |= reshape_varyings(reader - 1, reader, linker->allowed[i], linker->pack);
    }
    for (size_t i = 0; i < linker->count; i++)
        if ((linker->made[i] | (i + 1 < linker->count ? linker->made[i + 1] : 0)) & (MOVE_RESHAPE | MOVE_SWIZZLE))
            optimize_again(linker, enter(linker, i));
}

// ---- Keeping each stage as small as it is alone ----

static bool forbid(Linker *linker, size_t boundary, uint32_t move) {
    if (boundary == linker->count || !(linker->made[boundary] & move)) return false;
    linker->allowed[boundary] &= ~move;
    return true;
}

// A swizzle that one stage gains may be one that the next loses, which is worth it for packing.
static bool forbid_costly_move(Linker *linker) {
    int64_t growth[MAX_STAGES] = {0}, total = 0;
    for (size_t i = 0; i < linker->count; i++)
        total += growth[i] = (int64_t)(count_instructions(linker->stages[i].module) - linker->alone[i]);
    if (linker->pack && total <= 0) return false;
    for (size_t i = 0; i < linker->count; i++)
        if (growth[i] > 0 && (forbid(linker, i + 1, MOVE_SWIZZLE) || forbid(linker, i, MOVE_LANES) ||
                              forbid(linker, i + 1, MOVE_RESHAPE) || forbid(linker, i, MOVE_SWIZZLE) ||
                              forbid(linker, i, MOVE_RESHAPE) || forbid(linker, i, MOVE_WHOLE)))
            return true;
    return false;
}

// ---- The call ----

static void finish(hone_context *context, Linker *linker) {
    Stage *stages = linker->stages;
    for (size_t i = 0; linker->pack && i < linker->count; i++) {
        find_sides(linker, i);
        if (!i) continue;
        sides_match(&stages[i - 1].outputs, &stages[i].inputs);
        pack_varyings(&stages[i - 1], &stages[i]);
    }
    for (size_t i = 0; i < linker->count; i++) {
        find_sides(linker, i);
        sight_resources(&linker->sightings, &stages[i], true);
        linker->linked[stages[i].position].after = side_measure(&stages[i].outputs);
        linker->linked[stages[i].position].module = finish_module(stages[i].module, linker->options);
    }
    report_unused(&context->arena, linker->sightings, linker->result);
    linker->result->stages = linker->linked;
}

static void link_stages(hone_context *context, void *data) {
    Linker *linker = data;
    if (linker->count < 2 || linker->count > MAX_STAGES)
        context_fail(context, HONE_ERROR_ARGUMENT, "a pipeline has from 2 to %d stages, not %zu", MAX_STAGES,
                     linker->count);
    for (size_t i = 0; i < linker->count; i++) linker->allowed[i] = MOVES_ALL;
    linker->options = options_with_engines(&context->arena, linker->options);
    linker->linked = ARENA_ARRAY(&context->arena, hone_linked_stage, linker->count);
    const ArenaMark start = arena_mark(&context->arena), scratch = arena_mark(&context->scratch);
    do {
        arena_release(&context->arena, start);
        arena_release(&context->scratch, scratch);
        linker->sightings = (Sightings){0};
        load_stages(context, linker);
        for (size_t i = 0; i < linker->count; i++) prepare_stage(linker, i);
        link_forwards(linker);
        link_backwards(linker);
        reshape_interfaces(linker);
    } while (forbid_costly_move(linker));
    finish(context, linker);
}

hone_status hone_link(hone_context *context, const hone_bytes *modules, size_t count, const hone_options *options,
                      uint32_t flags, hone_link_result *result) {
    *result = (hone_link_result){0};
    Linker linker = {
        .modules = modules, .count = count, .options = options, .pack = flags & HONE_LINK_PACK, .result = result};
    return run_with_options(context, options, link_stages, &linker);
}
