// Which outputs of an entry point depend on the view index, and on which inputs.
#ifndef HONE_ANALYSIS_DEPS_H
#define HONE_ANALYSIS_DEPS_H

#include "analysis/explain.h"
#include "analysis/survey.h"

// Analyses one entry point, and leaves its code as it was. It claims marks and notes. The result is in Module.arena,
// and hone_depends reads it. For the variable and the path behind each scalar, see Interface.ports.
hone_entry_point deps_analyse(Module *module, const Queries *queries, Interface *interface, hone_policy policy);

// The graph that deps_analyse searches, in Module.scratch.
Survey deps_graph(Module *module, const Queries *queries, Interface *interface, hone_policy policy);

// The shortest paths from one output. It starts as {0}.
typedef struct Paths {
    uint32_t start;
    uint32_t *real, *any; // see graph_search; `any` is NULL until it is needed
} Paths;

// Both ends are as hone_depends takes them, and the output must depend on the input.
hone_chain deps_chain(Explainer *explainer, const Survey *survey, Paths *paths, uint32_t output, uint32_t input);

#endif
