#include "analysis/graph.h"

Graph graph_create(Arena *arena, uint32_t expected_nodes) {
    Graph graph = {.arena = arena};
    VECTOR_RESERVE(arena, graph.nodes, expected_nodes);
    VECTOR_RESERVE(arena, graph.edges, (size_t)expected_nodes * 3 / 2);
    graph_add(&graph, NULL, ROLE_VALUE, 1);
    VECTOR_PUSH(arena, graph.edges, (Edge){0});
    return graph;
}

Graph graph_reversed(const Graph *graph) {
    Graph reversed = graph_create(graph->arena, graph->nodes.count);
    graph_add(&reversed, NULL, ROLE_LINK, graph->nodes.count - 1);
    for (uint32_t node = graph->nodes.count; node--;)
        FOR_EDGES(edge, graph, node) graph_link(&reversed, graph->edges.items[edge].target, node);
    return reversed;
}

uint32_t *graph_search(const Graph *graph, uint32_t start) {
    uint32_t *via = ARENA_ZEROED(graph->arena, uint32_t, graph->nodes.count);
    const ArenaMark mark = arena_mark(graph->arena);
    uint32_t *queue = ARENA_ARRAY(graph->arena, uint32_t, graph->nodes.count);
    queue[0] = via[start] = start;
    for (uint32_t i = 0, count = 1; i < count; i++) {
        FOR_EDGES(edge, graph, queue[i]) {
            const uint32_t target = graph->edges.items[edge].target;
            if (via[target] != NO_NODE) continue;
            via[target] = queue[i];
            queue[count++] = target;
        }
    }
    arena_release(graph->arena, mark);
    return via;
}

// ---- The closure: Tarjan's components, each of which gets one set of sources ----

#define CLOSED UINT32_MAX

typedef struct Reach {
    uint32_t low; // the earliest open node that it reaches, counted from 1; 0 before its visit; or CLOSED
    uint32_t set; // an offset in Closure.sets; 0 is the empty set
} Reach;

// A node whose causes are being visited, and how far that has got.
typedef struct Descent {
    uint32_t node, edge, position;
} Descent;

typedef struct Closure {
    const Graph *graph;
    uint32_t words;
    Reach *reaches;
    WordVector sets;
    uint32_t *open; // the nodes of components that are not complete
    Descent *path;
} Closure;

// Sets never change, and most unions equal one of their operands, so few are made.
static uint32_t unite_sets(Closure *closure, uint32_t left, uint32_t right) {
    if (!left) return right;
    uint32_t only_left = 0, only_right = 0;
    for (uint32_t i = 0; i < closure->words; i++) {
        only_left |= closure->sets.items[left + i] & ~closure->sets.items[right + i];
        only_right |= closure->sets.items[right + i] & ~closure->sets.items[left + i];
    }
    if (!only_left || !only_right) return only_left ? left : right;
    const uint32_t both = closure->sets.count;
    VECTOR_RESERVE(closure->graph->arena, closure->sets, closure->words);
    closure->sets.count += closure->words;
    uint32_t *sets = closure->sets.items;
    for (uint32_t i = 0; i < closure->words; i++) sets[both + i] = sets[left + i] | sets[right + i];
    return both;
}

static inline void absorb(Closure *closure, Reach *reach, Reach cause) {
    if (cause.low < reach->low) reach->low = cause.low;
    if (cause.set && cause.set != reach->set) reach->set = unite_sets(closure, reach->set, cause.set);
}

static void close_from(Closure *closure, uint32_t sink) {
    const Node *nodes = closure->graph->nodes.items;
    const Edge *edges = closure->graph->edges.items;
    Reach *reaches = closure->reaches;
    uint32_t depth = 0, open_count = 0;
    Descent at = {sink, nodes[sink].edges, ++open_count};
    Reach reach = reaches[sink] = (Reach){at.position, 0};
    closure->open[at.position] = sink;
    for (;;) {
        while (at.edge) {
            const Edge edge = edges[at.edge];
            at.edge = edge.next;
            if (reaches[edge.target].low) {
                absorb(closure, &reach, reaches[edge.target]);
            } else if (nodes[edge.target].edges) {
                reaches[at.node] = reach;
                closure->path[depth++] = at;
                at = (Descent){edge.target, nodes[edge.target].edges, ++open_count};
                reach = reaches[at.node] = (Reach){at.position, 0};
                closure->open[at.position] = at.node;
            }
        }
        reaches[at.node] = reach;
        if (reach.low == at.position) {
            reach.low = CLOSED;
            while (open_count >= at.position) reaches[closure->open[open_count--]] = reach;
        }
        if (!depth) return;
        const Reach cause = reach;
        at = closure->path[--depth];
        reach = reaches[at.node];
        absorb(closure, &reach, cause);
    }
}

void graph_closure(const Graph *graph, NodeRange sinks, NodeRange sources, uint32_t *rows) {
    Closure closure = {.graph = graph, .words = (sources.count + 31) / 32};
    const ArenaMark mark = arena_mark(graph->arena);
    closure.reaches = ARENA_ZEROED(graph->arena, Reach, graph->nodes.count);
    closure.open = ARENA_ARRAY(graph->arena, uint32_t, graph->nodes.count);
    closure.path = ARENA_ARRAY(graph->arena, Descent, graph->nodes.count);
    closure.sets.count = closure.sets.capacity = (sources.count + 1) * closure.words;
    closure.sets.items = ARENA_ZEROED(graph->arena, uint32_t, closure.sets.count);
    for (uint32_t i = 0; i < sources.count; i++) {
        closure.reaches[sources.first + i] = (Reach){CLOSED, (i + 1) * closure.words};
        closure.sets.items[(i + 1) * closure.words + i / 32] = 1U << i % 32;
    }
    for (uint32_t i = 0; i < sinks.count; i++) {
        if (!closure.reaches[sinks.first + i].low) close_from(&closure, sinks.first + i);
        const uint32_t *set = closure.sets.items + closure.reaches[sinks.first + i].set;
        for (uint32_t word = 0; word < closure.words; word++) *rows++ |= set[word];
    }
    arena_release(graph->arena, mark);
}
