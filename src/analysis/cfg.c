#include "analysis/cfg.h"

// A block with its structural edges: the real ones, the continue target, the merge block.
typedef struct Node {
    Block *block;
    uint32_t first_edge, real_end, end; // in Graph.edges. The search counts `end` down.
    uint32_t parent;                    // in the search, or NOT_ORDERED before it comes here
} Node;

typedef struct Graph {
    Node *nodes;
    WordVector edges; // each is the number of a node
    uint32_t *order;  // the same
    uint32_t count, visit;
} Graph;

static ALWAYS_INLINE uint32_t node_of(Graph *graph, Block *block) {
    if (block->visit == graph->visit) return block->index;
    PREFETCH(block->last);
    PREFETCH(block->merge);
    block->visit = graph->visit;
    graph->nodes[graph->count].block = block;
    return block->index = graph->count++;
}

// Copies the edges out of the code. Breadth first is about the order of memory, whereas the search would jump about.
static Graph gather(Module *module, const Function *function) {
    Arena *scratch = module->scratch;
    Graph graph = {ARENA_ARRAY(scratch, Node, module->block_count), .visit = ir_new_mark(module)};
    VECTOR_START(scratch, graph.edges, 2 * module->block_count + 2);
    node_of(&graph, function->entry);
    for (uint32_t i = 0; i < graph.count; i++) {
        Block *block = graph.nodes[i].block;
        const Inst *terminator = block->last;
        VECTOR_RESERVE(scratch, graph.edges, terminator->ref_count + 2U);
        uint32_t *edges = graph.edges.items, end = graph.edges.count;
        for (uint32_t k = terminator_first_target(terminator); k < terminator->ref_count; k++)
            edges[end++] = node_of(&graph, ir_ref(terminator, k)->block);
        const uint32_t real_end = end;
        if (block_is_loop(block)) edges[end++] = node_of(&graph, block_continue(block));
        if (block->merge) edges[end++] = node_of(&graph, block_merge(block));
        graph.nodes[i] = (Node){block, graph.edges.count, real_end, end, NOT_ORDERED};
        graph.edges.count = end;
    }
    graph.order = ARENA_ARRAY(scratch, uint32_t, graph.count);
    return graph;
}

// Depth first. Edges are taken from the last to the first: the merge, the continue target, the real ones backwards.
static void search(const Graph *graph) {
    graph->nodes[0].parent = 0;
    for (uint32_t at = 0, left = graph->count; left;) {
        Node *node = &graph->nodes[at];
        if (node->end == node->first_edge) {
            graph->order[--left] = at;
            at = node->parent;
            continue;
        }
        const uint32_t next = graph->edges.items[--node->end];
        if (graph->nodes[next].parent != NOT_ORDERED) continue;
        graph->nodes[next].parent = at;
        at = next;
    }
}

static void forget_order(Function *function) {
    for (uint32_t i = 0; i < function->order.count; i++) {
        function->order.items[i]->index = NOT_ORDERED;
        function->order.items[i]->reachable = false;
    }
    function->order.count = 0;
}

static void order_blocks(Module *module, Function *function, const Graph *graph) {
    VECTOR_RESERVE(module->arena, function->order, graph->count);
    function->order.count = graph->count;
    for (uint32_t i = 0; i < graph->count; i++) {
        Block *block = function->order.items[i] = graph->nodes[graph->order[i]].block;
        block->function = function;
        block->index = i;
        block->pred_count = 0;
        block->idom = NULL;
        block->dom_first = 1; // the size of its subtree, until number_dominator_tree
        block->reachable = i == 0;
    }
}

_Noreturn static void fail_structure(Module *module, const Block *block, const char *cause) {
    context_fail(module->context, HONE_ERROR_INVALID, "block %%%u %s", block->label->id, cause);
}

// Returns whether any edge leads backwards.
static bool count_predecessors(Module *module, const Graph *graph) {
    bool has_cycle = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Node node = graph->nodes[graph->order[i]];
        for (uint32_t k = node.first_edge; node.block->reachable && k < node.real_end; k++) {
            Block *successor = graph->nodes[graph->edges.items[k]].block;
            if (successor->index <= node.block->index) {
                has_cycle = true;
                if (!successor->reachable) fail_structure(module, successor, "is entered from outside its construct");
                if (!successor->index) fail_structure(module, successor, "is an entry block, yet a branch targets it");
            }
            successor->reachable = true;
            successor->pred_count++;
        }
    }
    return has_cycle;
}

static void list_predecessors(Module *module, Function *function, const Graph *graph) {
    VECTOR_RESERVE(module->arena, function->preds, graph->edges.count + 1);
    Block **storage = function->preds.items;
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *block = function->order.items[i];
        block->preds = storage;
        storage += block->pred_count;
        block->pred_count = 0;
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        const Node node = graph->nodes[graph->order[i]];
        for (uint32_t k = node.first_edge; node.block->reachable && k < node.real_end; k++) {
            Block *successor = graph->nodes[graph->edges.items[k]].block;
            if (!successor->pred_count || successor->preds[successor->pred_count - 1] != node.block)
                successor->preds[successor->pred_count++] = node.block;
        }
    }
}

// One round of the Cooper-Harvey-Kennedy iteration; the first is exact for a reducible graph. Taking the latest
// predecessor first makes a run of breaks to one block climb the tree once, not once each.
static bool refine_dominators(const Function *function) {
    bool changed = false;
    for (uint32_t i = 1; i < function->order.count; i++) {
        Block *block = function->order.items[i];
        Block *common = NULL;
        for (uint32_t k = block->pred_count; k-- > 0;) {
            Block *other = block->preds[k];
            if (other->index && !other->idom) continue;
            while (common && common != other) {
                if (common->index > other->index)
                    common = common->idom;
                else
                    other = other->idom;
            }
            common = other;
        }
        changed |= block->idom != common;
        block->idom = common;
    }
    return changed;
}

static void number_dominator_tree(const Function *function) {
    const BlockVector order = function->order;
    for (uint32_t i = order.count; i-- > 1;)
        if (order.items[i]->idom) order.items[i]->idom->dom_first += order.items[i]->dom_first;
    for (uint32_t i = 0; i < order.count; i++) { // dom_end is the next free number in a block's interval
        Block *block = order.items[i];
        const uint32_t size = block->dom_first;
        block->dom_first = block->idom ? block->idom->dom_end : 0;
        block->dom_end = block->dom_first + block->reachable;
        if (block->idom) block->idom->dom_end += size;
    }
}

static bool is_irreducible(const Function *function) {
    for (uint32_t i = 1; i < function->order.count; i++) {
        const Block *block = function->order.items[i];
        for (uint32_t k = block->pred_count; k-- > 0 && block->preds[k]->index >= i;)
            if (!block_dominates(block, block->preds[k])) return true;
    }
    return false;
}

static void check_nesting(Module *module, const Block *header) {
    const uint32_t limit = module->context->limits.nesting;
    if (header->depth >= limit || header->depth == UINT16_MAX)
        context_fail(module->context, HONE_ERROR_LIMIT, "control flow is nested past the limit of %u levels", limit);
    const uint32_t end = block_merge(header)->index;
    if (end <= header->index || (header->construct && end >= block_merge(header->construct)->index))
        fail_structure(module, header, "has a merge block that does not end a properly nested construct");
    if (block_is_loop(header) && !construct_contains(header, block_continue(header)))
        fail_structure(module, header, "has a continue target outside its loop");
}

static void find_constructs(Module *module, const Function *function) {
    Block *open = NULL;
    const Block *end = NULL; // its merge block
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *block = block_at(function->order, i);
        ASSUME(block);
        block->is_merge = open && block == end;
        if (block->is_merge) {
            open = open->construct;
            end = open ? block_merge(open) : NULL;
        }
        Block *loop = open ? block_own_loop(open) : NULL;
        block->construct = open;
        block->loop = loop;
        block->switch_header = !open || open == loop ? NULL : open->last->op == OpSwitch ? open : open->switch_header;
        block->depth = open ? (uint16_t)(open->depth + 1) : 0;
        block->loop_depth = loop ? (uint16_t)(loop->loop_depth + 1) : 0;
        block->is_continue = loop && block_continue(loop) == block;
        block->in_own_continue = loop && block_continue(loop)->index <= i;
        if (block->merge) {
            check_nesting(module, block);
            block->in_own_continue |= block_is_loop(block) && block_continue(block) == block;
            open = block;
            end = block_merge(block);
        }
        block->in_continue = block->in_own_continue || (loop && loop->in_continue);
    }
}

void cfg_compute(Module *module, Function *function) {
    const ArenaMark scratch = arena_mark(module->scratch);
    forget_order(function);
    const Graph graph = gather(module, function);
    search(&graph);
    order_blocks(module, function, &graph);
    const bool has_cycle = count_predecessors(module, &graph);
    list_predecessors(module, function, &graph);
    arena_release(module->scratch, scratch);
    refine_dominators(function);
    number_dominator_tree(function);
    function->irreducible = has_cycle && is_irreducible(function);
    if (function->irreducible) {
        while (refine_dominators(function)) continue;
        for (uint32_t i = 0; i < function->order.count; i++) function->order.items[i]->dom_first = 1;
        number_dominator_tree(function);
    }
    find_constructs(module, function);
    function->cfg_valid = true;
    function->is_pruned = false;
}
