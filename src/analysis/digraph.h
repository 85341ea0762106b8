// Post-dominators and control dependence on any directed graph, irreducible ones included. Vertices are
// numbers, so the same code serves a function's blocks and a whole program with its calls expanded.
#ifndef HONE_ANALYSIS_DIGRAPH_H
#define HONE_ANALYSIS_DIGRAPH_H

#include "ir/ir.h"

#define NO_VERTEX UINT32_MAX

typedef struct Arc {
    uint32_t from, to;
} Arc;

typedef VECTOR(Arc) ArcVector;

// A list of numbers for each vertex: those of `v` are items[starts[v]] up to items[starts[v + 1]].
typedef struct Lists {
    uint32_t *starts, *items;
} Lists;

#define FOR_LIST(each, lists, vertex)                                                                                  \
    for (const uint32_t *each = (lists).items + (lists).starts[vertex], /* NOLINT(bugprone-macro-parentheses) */       \
             *each##_end = (lists).items + (lists).starts[(vertex) + 1];                                               \
         (each) != each##_end; (each)++)

static inline uint32_t list_size(Lists lists, uint32_t vertex) {
    return lists.starts[vertex + 1] - lists.starts[vertex];
}

// Lists the arcs' `to` under their `from`, or the reverse. Each list keeps the arcs' order.
Lists lists_from_arcs(Arena *arena, uint32_t vertex_count, ArcVector arcs, bool reversed);

typedef struct Digraph {
    uint32_t count;
    Lists successors, predecessors;
} Digraph;

Digraph digraph_create(Arena *arena, uint32_t vertex_count, ArcVector arcs);

typedef struct Dominance {
    // The immediate post-dominator: Digraph.count for the one exit, which follows every vertex without successors.
    uint32_t *parents;
    Lists frontiers; // the vertices whose branch decides whether this one runs: its control dependence
} Dominance;

// A loop that never ends has NO_VERTEX for parents and no frontiers, unless `end_loops` gives its last vertex a way to
// the exit.
Dominance digraph_post_dominance(Arena *arena, const Digraph *graph, bool end_loops);

// The same for the real edges of a function, by Block.index. The function must have a body.
Dominance function_post_dominance(Module *module, Arena *arena, Function *function, bool end_loops);

#endif
