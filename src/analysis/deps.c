#include "analysis/deps.h"

#include "analysis/flow.h"

// The sound answer is that of both graphs, so it contains DXC's.
static bool build_graph(Survey *survey, hone_policy policy, Rules rules) {
    const bool has_dxc = survey->queries->analysed_by_dxc;
    if (rules == RULES_DXC ? !has_dxc : has_dxc && policy == HONE_POLICY_DXC) return false;
    if (rules == RULES_DXC)
        dxc_edges_build(survey);
    else
        flow_build(survey, QUESTION_OUTPUTS, false);
    return true;
}

hone_entry_point deps_analyse(Module *module, const Queries *queries, Interface *interface, hone_policy policy) {
    const ArenaMark start = arena_mark(module->scratch);
    Survey survey = survey_create(module, queries, interface);
    uint32_t *bits =
        ARENA_ZEROED(module->arena, uint32_t, (size_t)survey.outputs.count * (interface->inputs.count / 32 + 1));
    const ArenaMark surveyed = arena_mark(module->scratch);
    for (Rules rules = 0; rules < RULES_COUNT; rules++) {
        if (build_graph(&survey, policy, rules)) graph_closure(&survey.graph, survey.outputs, survey.sources, bits);
        arena_release(module->scratch, surveyed);
    }
    arena_release(module->scratch, start);
    return (hone_entry_point){.name = interface->name,
                              .stage_name = interface->stage_name,
                              .stage = interface->stage,
                              .uses_view = interface->uses_view,
                              .elements = interface->elements.items,
                              .inputs = interface->inputs.items,
                              .outputs = interface->outputs.items,
                              .element_count = interface->elements.count,
                              .input_count = interface->inputs.count,
                              .output_count = interface->outputs.count,
                              .bits = bits};
}

int hone_depends(const hone_entry_point *entry_point, uint32_t output, uint32_t input) {
    if (output == HONE_SIDE_EFFECTS)
        output = entry_point->output_count;
    else if (output >= entry_point->output_count)
        return 0;
    if (input == HONE_VIEW_INDEX)
        input = entry_point->input_count;
    else if (input >= entry_point->input_count)
        return 0;
    const uint32_t *row = entry_point->bits + (size_t)output * (entry_point->input_count / 32 + 1);
    return (row[input / 32] >> input % 32 & 1) != 0;
}

static uint32_t node_in(NodeRange range, uint32_t index) {
    return range.first + (index < range.count ? index : range.count - 1);
}

Paths paths_create(Module *module, const Queries *queries, Interface *interface, hone_policy policy) {
    Survey survey = survey_create(module, queries, interface);
    Paths paths = {0};
    for (Rules rules = 0; rules < RULES_COUNT; rules++)
        if (build_graph(&survey, policy, rules)) paths.graphs[rules] = survey.graph;
    paths.sources = survey.sources;
    paths.outputs = survey.outputs;
    paths.built = arena_mark(module->scratch);
    return paths;
}

hone_chain paths_chain(Paths *paths, Explainer *explainer, uint32_t output, uint32_t input) {
    Arena *scratch = explainer->module->scratch;
    const uint32_t start = node_in(paths->outputs, output), end = node_in(paths->sources, input);
    if (paths->start != start) {
        arena_release(scratch, paths->built);
        for (Rules rules = 0; rules < RULES_COUNT; rules++)
            if (paths->graphs[rules].arena) paths->via[rules] = graph_search(&paths->graphs[rules], start);
        paths->start = start;
    }
    const uint32_t *real = paths->via[RULES_REAL];
    const Rules rules = real && real[end] != NO_NODE ? RULES_REAL : RULES_DXC;
    const ArenaMark mark = arena_mark(scratch);
    WordVector nodes = {0};
    for (uint32_t node = end; node != start; node = paths->via[rules][node]) VECTOR_PUSH(scratch, nodes, node);
    hone_chain chain = explain_chain(explainer, &paths->graphs[rules], (Literals){nodes.items, nodes.count});
    chain.only_dxc = real && rules == RULES_DXC;
    arena_release(scratch, mark);
    return chain;
}
