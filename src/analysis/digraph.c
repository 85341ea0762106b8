#include "analysis/digraph.h"

#include "analysis/cfg.h"

Lists lists_from_arcs(Arena *arena, uint32_t vertex_count, ArcVector arcs, bool reversed) {
    const Lists lists = {ARENA_ZEROED(arena, uint32_t, (size_t)vertex_count + 1),
                         ARENA_ARRAY(arena, uint32_t, arcs.count)};
    for (uint32_t i = 0; i < arcs.count; i++) lists.starts[reversed ? arcs.items[i].to : arcs.items[i].from]++;
    for (uint32_t vertex = 0; vertex < vertex_count; vertex++) lists.starts[vertex + 1] += lists.starts[vertex];
    for (uint32_t i = arcs.count; i--;) {
        const Arc arc = arcs.items[i];
        lists.items[--lists.starts[reversed ? arc.to : arc.from]] = reversed ? arc.from : arc.to;
    }
    return lists;
}

Digraph digraph_create(Arena *arena, uint32_t vertex_count, ArcVector arcs) {
    return (Digraph){vertex_count, lists_from_arcs(arena, vertex_count, arcs, false),
                     lists_from_arcs(arena, vertex_count, arcs, true)};
}

// ---- Post-dominators: the semi-dominator algorithm, on the edges turned round ----

// Every field but `vertex` is a preorder number. The exit has number 0.
typedef struct Visit {
    uint32_t vertex, parent, ancestor, semi, least;
} Visit;

typedef struct Numbering {
    Visit *visits;
    uint32_t *numbers; // by vertex; 0 before its visit
    uint32_t *stack;
    uint32_t count;
} Numbering;

// Makes `last` a way to the exit, and numbers the vertices that lead to it.
static void number_back_from(Numbering *numbering, Lists predecessors, uint32_t last) {
    Visit *visits = numbering->visits;
    uint32_t *cursors = numbering->stack, at = numbering->numbers[last] = numbering->count++;
    visits[at] = (Visit){.vertex = last};
    cursors[at] = predecessors.starts[last];
    while (at) {
        if (cursors[at] == predecessors.starts[visits[at].vertex + 1]) {
            at = visits[at].parent;
            continue;
        }
        const uint32_t next = predecessors.items[cursors[at]++];
        if (numbering->numbers[next]) continue;
        const uint32_t number = numbering->numbers[next] = numbering->count++;
        visits[number] = (Visit){.vertex = next, .parent = at, .ancestor = at, .semi = number, .least = number};
        cursors[number] = predecessors.starts[next];
        at = number;
    }
}

// The least semi-dominator on the tree path up from `start`, among the vertices numbered above `bound`.
static uint32_t least_on_path(Visit *visits, uint32_t *path, uint32_t start, uint32_t bound) {
    uint32_t length = 0;
    for (uint32_t at = start; visits[at].ancestor > bound; at = visits[at].ancestor) path[length++] = at;
    while (length--) {
        Visit *visit = &visits[path[length]];
        const Visit *above = &visits[visit->ancestor];
        if (above->least < visit->least) visit->least = above->least;
        visit->ancestor = above->ancestor;
    }
    return visits[start].least;
}

static uint32_t *find_post_dominators(Arena *arena, const Digraph *graph, bool end_loops) {
    const size_t size = (size_t)graph->count + 1;
    uint32_t *parents = memset(ARENA_ARRAY(arena, uint32_t, size), 0xFF, size * sizeof(uint32_t));
    const ArenaMark mark = arena_mark(arena);
    Visit *visits = ARENA_ARRAY(arena, Visit, size);
    Numbering numbering = {visits, ARENA_ZEROED(arena, uint32_t, size), ARENA_ARRAY(arena, uint32_t, size), 1};
    visits[0] = (Visit){.vertex = graph->count};
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        if (!list_size(graph->successors, vertex)) number_back_from(&numbering, graph->predecessors, vertex);
    for (uint32_t vertex = graph->count; end_loops && vertex--;)
        if (!numbering.numbers[vertex]) number_back_from(&numbering, graph->predecessors, vertex);

    for (uint32_t at = numbering.count - 1; at > 0; at--) {
        FOR_LIST(next, graph->successors, visits[at].vertex) {
            uint32_t semi = numbering.numbers[*next];
            if (semi > at) semi = least_on_path(visits, numbering.stack, semi, at);
            if (numbering.numbers[*next] && semi < visits[at].semi) visits[at].semi = semi;
        }
        visits[at].least = visits[at].semi;
    }
    for (uint32_t at = 0; at < numbering.count; at++) {
        while (visits[at].parent > visits[at].semi) visits[at].parent = visits[visits[at].parent].parent;
        parents[visits[at].vertex] = visits[visits[at].parent].vertex;
    }
    arena_release(arena, mark);
    return parents;
}

Dominance digraph_post_dominance(Arena *arena, const Digraph *graph, bool end_loops) {
    uint32_t *parents = find_post_dominators(arena, graph, end_loops);
    uint32_t *latest = memset(ARENA_ARRAY(arena, uint32_t, graph->count), 0xFF, graph->count * sizeof(uint32_t));
    ArcVector arcs = {0};
    VECTOR_RESERVE(arena, arcs, graph->count);
    for (uint32_t branch = 0; branch < graph->count; branch++) {
        FOR_LIST(next, graph->successors, branch) {
            if (parents[*next] == NO_VERTEX) continue;
            for (uint32_t at = *next; at != parents[branch] && latest[at] != branch; at = parents[at]) {
                latest[at] = branch;
                VECTOR_PUSH(arena, arcs, (Arc){at, branch});
            }
        }
    }
    return (Dominance){parents, lists_from_arcs(arena, graph->count, arcs, false)};
}

Dominance function_post_dominance(Module *module, Arena *arena, Function *function, bool end_loops) {
    cfg_update(module, function);
    ArcVector arcs = {0};
    VECTOR_RESERVE(arena, arcs, (size_t)2 * function->order.count);
    for (uint32_t index = 0; index < function->order.count; index++) {
        const Block *block = function->order.items[index];
        for (uint32_t i = 0; block->reachable && i < block->pred_count; i++)
            VECTOR_PUSH(arena, arcs, (Arc){block->preds[i]->index, index});
    }
    const Digraph graph = digraph_create(arena, function->order.count, arcs);
    return digraph_post_dominance(arena, &graph, end_loops);
}
