// Linking by hand, one module at a time: hone_live_inputs lists the locations that a stage reads, and
// --eliminate-dead-output-stores removes the stores to all others from the stage before it.
//
//     (live: 0)    out0 = a;  out1 = b;    =>    out0 = a;
#include "api/load.h"
#include "link/link.h"

static Side find_side(Stage *stage, Module *module, uint32_t storage_class) {
    if (module->dialect != DIALECT_SPIRV || module->entry_points.count != 1)
        context_fail(module->context, HONE_ERROR_UNSUPPORTED, "locations belong to SPIR-V with one entry point");
    *stage = (Stage){.module = module, .name = "module's", .model = ir_literal(module->entry_points.items[0], 0)};
    const Side side = side_create(stage, storage_class);
    side_find_accesses(&side);
    return side;
}

typedef struct Span {
    const Leaf *first, *end;
} Span;

// The leaves that a load or store may touch; with NULL, all.
static Span leaves_touched(const Varying *varying, const VaryingUse *use) {
    if (!use || !varying_is_plain(varying) || use->type == varying->vertices)
        return (Span){varying->leaves, varying->leaves + varying->leaf_count};
    return (Span){varying->leaves + use->leaf, varying->leaves + use->leaf + leaves_in(use->type)};
}

static void mark_locations(bool *live, Span span) {
    for (const Leaf *leaf = span.first; leaf < span.end; leaf++)
        for (uint32_t location = leaf_location(leaf); location < leaf_end_location(leaf); location++)
            live[location] = true;
}

static bool has_live_location(const bool *live, Span span) {
    for (const Leaf *leaf = span.first; leaf < span.end; leaf++)
        for (uint32_t location = leaf_location(leaf); location < leaf_end_location(leaf); location++)
            if (live[location]) return true;
    return false;
}

void eliminate_dead_output_stores(Module *module, const hone_options *options, const char *argument) {
    (void)options;
    bool live[MAX_LOCATIONS] = {0};
    for (uint32_t location = 0; (argument = parse_listed_number(argument, &location));)
        if (location < MAX_LOCATIONS) live[location] = true;
    Stage stage;
    const Side outputs = find_side(&stage, module, StorageClassOutput);
    if (stage.model == ExecutionModelFragment)
        context_fail(module->context, HONE_ERROR_ARGUMENT, "no stage reads the outputs of a fragment shader");
    for (uint32_t i = 0; i < outputs.varyings.count; i++) {
        const Varying *output = outputs.varyings.items[i];
        for (uint32_t k = 0; k < output->accesses.count && !output_is_kept(output); k++)
            if (!has_live_location(live, leaves_touched(output, &output->accesses.items[k])))
                ir_remove(output->accesses.items[k].inst);
    }
}

typedef struct Request {
    hone_bytes input, *locations;
} Request;

static void list_live_inputs(hone_context *context, void *data) {
    const Request *request = data;
    Stage stage;
    const Side inputs =
        find_side(&stage, module_load(context, request->input.data, request->input.size), StorageClassInput);
    bool live[MAX_LOCATIONS] = {0};
    for (uint32_t i = 0; i < inputs.varyings.count; i++) {
        const Varying *input = inputs.varyings.items[i];
        if (input->escapes) mark_locations(live, leaves_touched(input, NULL));
        for (uint32_t k = 0; k < input->accesses.count; k++)
            mark_locations(live, leaves_touched(input, &input->accesses.items[k]));
    }
    uint32_t *locations = ARENA_ARRAY(&context->arena, uint32_t, MAX_LOCATIONS);
    size_t count = 0;
    for (uint32_t location = 0; location < MAX_LOCATIONS; location++)
        if (live[location]) locations[count++] = location;
    *request->locations = (hone_bytes){locations, count * sizeof(*locations)};
}

hone_status hone_live_inputs(hone_context *context, const void *input, size_t size, hone_bytes *locations) {
    *locations = (hone_bytes){0};
    return context_run(context, list_live_inputs, &(Request){{input, size}, locations});
}
