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

// A vertex in the semi-dominator algorithm. Every field but `vertex` is a preorder number.
typedef struct Visit {
    uint32_t vertex, parent, ancestor, semi, least;
} Visit;

// Numbers in preorder the vertices that `root` reaches, and returns how many there are.
static uint32_t number_vertices(Arena *arena, const Digraph *graph, uint32_t root, uint32_t *numbers, Visit *visits) {
    uint32_t *cursors = ARENA_ARRAY(arena, uint32_t, graph->count);
    uint32_t count = 1;
    numbers[root] = 0;
    visits[0] = (Visit){.vertex = root};
    cursors[0] = graph->successors.starts[root];
    for (uint32_t at = 0;;) {
        if (cursors[at] == graph->successors.starts[visits[at].vertex + 1]) {
            if (!at) return count;
            at = visits[at].parent;
            continue;
        }
        const uint32_t next = graph->successors.items[cursors[at]++];
        if (numbers[next] != NO_VERTEX) continue;
        numbers[next] = count;
        visits[count] = (Visit){.vertex = next, .parent = at, .ancestor = at, .semi = count, .least = count};
        cursors[count] = graph->successors.starts[next];
        at = count++;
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

static uint32_t *find_dominators(Arena *arena, const Digraph *graph, uint32_t root) {
    uint32_t *parents = memset(ARENA_ARRAY(arena, uint32_t, graph->count), 0xFF, graph->count * sizeof(uint32_t));
    const ArenaMark mark = arena_mark(arena);
    uint32_t *numbers = arena_copy(arena, parents, graph->count * sizeof(uint32_t));
    Visit *visits = ARENA_ARRAY(arena, Visit, graph->count);
    uint32_t *path = ARENA_ARRAY(arena, uint32_t, graph->count);
    const uint32_t count = number_vertices(arena, graph, root, numbers, visits);
    for (uint32_t at = count - 1; at > 0; at--) {
        FOR_LIST(before, graph->predecessors, visits[at].vertex) {
            uint32_t semi = numbers[*before];
            if (semi != NO_VERTEX && semi > at) semi = least_on_path(visits, path, semi, at);
            if (semi < visits[at].semi) visits[at].semi = semi;
        }
        visits[at].least = visits[at].semi;
    }
    for (uint32_t at = 0; at < count; at++) {
        while (visits[at].parent > visits[at].semi) visits[at].parent = visits[visits[at].parent].parent;
        parents[visits[at].vertex] = visits[visits[at].parent].vertex;
    }
    arena_release(arena, mark);
    return parents;
}

Dominance digraph_dominance(Arena *arena, const Digraph *graph, uint32_t root) {
    uint32_t *parents = find_dominators(arena, graph, root);
    uint32_t *last_joins = memset(ARENA_ARRAY(arena, uint32_t, graph->count), 0xFF, graph->count * sizeof(uint32_t));
    ArcVector arcs = {0};
    VECTOR_RESERVE(arena, arcs, graph->count);
    for (uint32_t join = 0; join < graph->count; join++) {
        FOR_LIST(before, graph->predecessors, join) {
            if (parents[*before] == NO_VERTEX) continue;
            for (uint32_t at = *before; at != parents[join] && last_joins[at] != join; at = parents[at]) {
                last_joins[at] = join;
                VECTOR_PUSH(arena, arcs, (Arc){at, join});
            }
        }
    }
    return (Dominance){parents, lists_from_arcs(arena, graph->count, arcs, false)};
}

// Marks `last` and every vertex that leads to it.
static void mark_leading_to(const Digraph *graph, uint32_t last, bool *marked, uint32_t *stack) {
    uint32_t depth = 0;
    marked[last] = true;
    stack[depth++] = last;
    while (depth) {
        const uint32_t vertex = stack[--depth];
        FOR_LIST(before, graph->predecessors, vertex) {
            if (!marked[*before]) stack[depth++] = *before;
            marked[*before] = true;
        }
    }
}

Dominance digraph_post_dominance(Arena *arena, const Digraph *graph, bool end_loops) {
    bool *ends = ARENA_ZEROED(arena, bool, graph->count);
    uint32_t *stack = ARENA_ARRAY(arena, uint32_t, graph->count);
    ArcVector arcs = {0};
    VECTOR_RESERVE(arena, arcs, (size_t)graph->successors.starts[graph->count] + 1);
    for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
        FOR_LIST(next, graph->successors, vertex) VECTOR_PUSH(arena, arcs, (Arc){*next, vertex});
        if (list_size(graph->successors, vertex)) continue;
        VECTOR_PUSH(arena, arcs, (Arc){graph->count, vertex});
        if (end_loops) mark_leading_to(graph, vertex, ends, stack);
    }
    for (uint32_t vertex = graph->count; end_loops && vertex--;) {
        if (ends[vertex]) continue;
        VECTOR_PUSH(arena, arcs, (Arc){graph->count, vertex});
        mark_leading_to(graph, vertex, ends, stack);
    }
    const Digraph reversed = digraph_create(arena, graph->count + 1, arcs);
    return digraph_dominance(arena, &reversed, graph->count);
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
