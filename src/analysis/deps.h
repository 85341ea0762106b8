// Which outputs of an entry point depend on the view index, and on which inputs.
#ifndef HONE_ANALYSIS_DEPS_H
#define HONE_ANALYSIS_DEPS_H

#include "analysis/explain.h"
#include "analysis/survey.h"

// Analyses one entry point, and leaves its code as it was. It claims marks and notes. The result is in Module.arena,
// and hone_depends reads it. For the variable and the path behind each scalar, see Interface.ports.
hone_entry_point deps_analyse(Module *module, const Queries *queries, Interface *interface, hone_policy policy);

// Makes the graph that DXC follows.
void dxc_edges_build(Survey *survey);

// Each has a graph: the real dependences, and those that DXC follows.
typedef enum Rules { RULES_REAL, RULES_DXC, RULES_COUNT } Rules;

// The graphs that deps_analyse searches, and the shortest paths in them from the output that was last asked about.
typedef struct Paths {
    Graph graphs[RULES_COUNT];  // zeroed where the policy and the format have none
    uint32_t *via[RULES_COUNT]; // see graph_search
    NodeRange sources, outputs;
    uint32_t start;
    ArenaMark built;
} Paths;

// It takes Module.scratch from here on.
Paths paths_create(Module *module, const Queries *queries, Interface *interface, hone_policy policy);

// Both ends are as hone_depends takes them, and the output must depend on the input.
hone_chain paths_chain(Paths *paths, Explainer *explainer, uint32_t output, uint32_t input);

#endif
