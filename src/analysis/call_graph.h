// Which functions call which, as the module's code stands now.
#ifndef HONE_ANALYSIS_CALL_GRAPH_H
#define HONE_ANALYSIS_CALL_GRAPH_H

#include "ir/ir.h"

typedef struct CallNode {
    uint32_t call_sites;       // in functions that are `used`
    bool used;                 // a root, or called from a function that is used
    bool called_from_continue; // a continue construct reaches it through calls
    bool pinned;               // an entry point, an export, or referred to other than by a call
} CallNode;

typedef struct CallGraph {
    CallNode *nodes;              // by Function.index
    FunctionVector callees_first; // the used functions that have a body
} CallGraph;

// Builds the graph in `arena` from Function.calls. The roots are the pinned functions, or with `all_roots` every
// function. Recursion among the used functions is an error.
CallGraph call_graph_build(Module *module, Arena *arena, bool all_roots);

#endif
