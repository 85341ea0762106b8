#include "analysis/deps.h"

#include "analysis/flow.h"

// The two kinds of edges meet only at the ports, so the sound answer contains DXC's.
Survey deps_graph(Module *module, const Queries *queries, Interface *interface, hone_policy policy) {
    Survey survey = survey_create(module, queries, interface);
    if (queries->analysed_by_dxc) dxc_edges_build(&survey);
    if (policy == HONE_POLICY_SOUND || !queries->analysed_by_dxc) flow_build(&survey, QUESTION_OUTPUTS, false);
    return survey;
}

hone_entry_point deps_analyse(Module *module, const Queries *queries, Interface *interface, hone_policy policy) {
    const ArenaMark mark = arena_mark(module->scratch);
    const Survey survey = deps_graph(module, queries, interface, policy);
    const uint32_t *bits = graph_closure(&survey.graph, module->arena, survey.outputs, survey.sources);
    arena_release(module->scratch, mark);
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

hone_chain deps_chain(Explainer *explainer, const Survey *survey, Paths *paths, uint32_t output, uint32_t input) {
    const Graph *graph = &survey->graph;
    const uint32_t start = node_in(survey->outputs, output), end = node_in(survey->sources, input);
    if (paths->start != start) *paths = (Paths){start, graph_search(graph, start, false), NULL};
    const bool is_real = paths->real[end] != NO_NODE;
    if (!is_real && !paths->any) paths->any = graph_search(graph, start, true);
    const uint32_t *via = is_real ? paths->real : paths->any;
    const ArenaMark mark = arena_mark(graph->arena);
    WordVector nodes = {0};
    for (uint32_t node = end; node != start && node != NO_NODE; node = via[node])
        VECTOR_PUSH(graph->arena, nodes, node);
    hone_chain chain = explain_chain(explainer, graph, (Literals){nodes.items, nodes.count});
    chain.only_dxc = !is_real;
    arena_release(graph->arena, mark);
    return chain;
}
