// The dependence graph: a node for each scalar or decision, and an edge to each node that it depends on. Every question
// about dependence is reachability in it.
#ifndef HONE_ANALYSIS_GRAPH_H
#define HONE_ANALYSIS_GRAPH_H

#include "ir/ir.h"

// Node 0 stands for nothing: an edge to it is never made.
#define NO_NODE 0U

typedef enum Role {
    ROLE_VALUE,   // a scalar that `inst` computes
    ROLE_COPY,    // the same scalar as its one cause
    ROLE_CHOICE,  // one of several scalars, as branches decide; `inst` is NULL for one in memory
    ROLE_READ,    // what `inst` reads
    ROLE_WRITE,   // what `inst` writes, with where it does
    ROLE_BRANCH,  // which way the terminator `inst` goes
    ROLE_DISCARD, // whether `inst` discards the pixel
    ROLE_EMIT,    // whether `inst` emits a vertex
    ROLE_LINK,    // nothing but its causes: a port, a cell of memory, whether a block runs
} Role;

typedef struct Node {
    const Inst *inst; // or NULL
    uint32_t edges;   // first of a list in Graph.edges; 0 for none
    Role role;
} Node;

typedef struct Edge {
    uint32_t target, next;
} Edge;

typedef struct Graph {
    Arena *arena;
    VECTOR(Node) nodes;
    VECTOR(Edge) edges;
} Graph;

#define FOR_EDGES(edge, graph, node)                                                                                   \
    for (uint32_t edge = (graph)->nodes.items[node].edges; (edge); (edge) = (graph)->edges.items[edge].next)

Graph graph_create(Arena *arena, uint32_t expected_nodes);

// Adds `count` consecutive nodes, and returns the first.
static inline uint32_t graph_add(Graph *graph, const Inst *inst, Role role, uint32_t count) {
    VECTOR_RESERVE(graph->arena, graph->nodes, count);
    const uint32_t first = graph->nodes.count;
    for (uint32_t i = 0; i < count; i++) graph->nodes.items[first + i] = (Node){inst, 0, role};
    graph->nodes.count += count;
    return first;
}

// Says that `node` depends on `cause`.
static inline void graph_link(Graph *graph, uint32_t node, uint32_t cause) {
    if (cause == NO_NODE) return;
    VECTOR_PUSH(graph->arena, graph->edges, (Edge){cause, graph->nodes.items[node].edges});
    graph->nodes.items[node].edges = graph->edges.count - 1;
}

// Adds a node with up to two causes.
static inline uint32_t graph_add_effect(Graph *graph, const Inst *inst, Role role, uint32_t cause, uint32_t other) {
    const uint32_t node = graph_add(graph, inst, role, 1);
    graph_link(graph, node, cause);
    graph_link(graph, node, other);
    return node;
}

// Nodes of the same numbers, with an edge from each to those that depend on it.
Graph graph_reversed(const Graph *graph);

typedef struct NodeRange {
    uint32_t first, count;
} NodeRange;

// Finds, in one traversal, which of `sources` each of `sinks` reaches. A source depends on nothing.
// Adds them to `rows`, which has (sources.count + 31) / 32 words for each sink.
void graph_closure(const Graph *graph, NodeRange sinks, NodeRange sources, uint32_t *rows);

// Searches breadth first from `start`. Returns, for each node, the one before it on a shortest path: NO_NODE if there
// is no path. The start has itself.
uint32_t *graph_search(const Graph *graph, uint32_t start);

#endif
