// Asks the dependence graph which lanes of a stage's inputs matter.
#include "analysis/flow.h"
#include "link/link.h"
#include "spirv/queries.h"

// A port's scalars are the lanes of its varying's leaves, in order. NULL for a built-in.
static Varying *varying_of(const Side *side, const Port *port) {
    for (uint32_t i = 0; i < side->varyings.count; i++) {
        Varying *varying = side->varyings.items[i];
        if (varying->variable != port->variable) continue;
        uint32_t lanes = 0;
        for (uint32_t k = 0; k < varying->leaf_count; k++) lanes += leaf_lanes(&varying->leaves[k]);
        if (lanes != port->count)
            context_fail(side->stage->module->context, HONE_ERROR_INVALID, "varying %%%u has no regular shape",
                         port->variable->id);
        return varying;
    }
    return NULL;
}

static void need_outputs(Survey *survey, const Side *outputs, uint32_t root) {
    for (uint32_t i = 0; i < survey->interface->ports.count; i++) {
        const Port *port = &survey->interface->ports.items[i];
        if (port->kind != PORT_OUTPUT) continue;
        const Varying *output = outputs ? varying_of(outputs, port) : NULL;
        uint32_t node = survey_port(survey, port);
        for (uint32_t k = 0; !output && k < port->count; k++) graph_link(&survey->graph, root, node + k);
        for (uint32_t k = 0; output && k < output->leaf_count; k++)
            for (uint32_t lane = 0; lane < leaf_lanes(&output->leaves[k]); lane++, node++)
                if (output->leaves[k].live >> lane & 1) graph_link(&survey->graph, root, node);
    }
}

// Is it an address, or an operation whose behaviour is undefined for some operands?
static bool is_hazard(const Inst *inst) {
    switch (inst->op) {
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic:
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSRem:
    case OpSMod:
    case OpConvertFToU:
    case OpConvertFToS: return true;
    default: return type_storage_class(inst->type) != NOT_A_POINTER;
    }
}

// A dead input holds anything, so no branch or hazard that is still in the code may depend on one.
static void need_hazards(Graph *graph, ProbeVector results, uint32_t root) {
    for (uint32_t node = 1; node < root; node++)
        if (graph->nodes.items[node].role == ROLE_BRANCH) graph_link(graph, root, node);
    for (uint32_t i = 0; i < results.count; i++)
        if (is_hazard(results.items[i].inst)) graph_link(graph, root, results.items[i].value);
}

void find_live_inputs(Stage *stage, bool all_outputs) {
    if (!stage->inputs.leaves.count) return;
    Module *module = stage->module;
    const ArenaMark scratch = arena_mark(module->scratch);
    Interface interface = spirv_interface(module, 0);
    Survey survey = survey_create(module, &spirv_queries, &interface);
    const Probes probes = flow_build(&survey, QUESTION_OUTPUTS, true);
    const uint32_t root = graph_add_effect(&survey.graph, NULL, ROLE_LINK, survey_effects(&survey), NO_NODE);
    need_outputs(&survey, all_outputs ? NULL : &stage->outputs, root);
    need_hazards(&survey.graph, probes.results, root);
    const uint32_t *reached = graph_search(&survey.graph, root);

    for (uint32_t i = 0; i < interface.ports.count; i++) {
        const Port *port = &interface.ports.items[i];
        Varying *input = varying_of(&stage->inputs, port);
        uint32_t node = survey_port(&survey, port);
        for (uint32_t k = 0; input && k < input->leaf_count; k++) {
            Leaf *leaf = &input->leaves[k];
            leaf->live = 0;
            for (uint32_t lane = 0; lane < leaf_lanes(leaf); lane++)
                leaf->live |= (uint32_t)(reached[node++] != NO_NODE) << lane;
        }
    }
    arena_release(module->scratch, scratch);
}
