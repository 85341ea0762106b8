#include "analysis/cfg.h"

typedef struct Visit {
    Block *block;
    uint32_t edges_left;
} Visit;

static uint32_t structural_edge_count(const Block *block) {
    return block_successor_count(block) + (block->merge ? block->merge->ref_count : 0U);
}

// Edges are taken from the last to the first: the merge, the continue target, then the real ones backwards.
static Block *structural_edge(const Block *block, uint32_t index) {
    const uint32_t real = block_successor_count(block);
    if (index < real) return block_successor(block, index);
    return ir_ref(block->merge, block->merge->ref_count - 1U - (index - real))->block;
}

static void order_blocks(Module *module, Function *function) {
    BlockVector order = function->order;
    for (uint32_t i = 0; i < order.count; i++) {
        order.items[i]->index = NOT_ORDERED;
        order.items[i]->reachable = false;
    }
    order.count = 0;

    const ArenaMark scratch = arena_mark(module->scratch);
    const uint32_t visit = ir_new_mark(module);
    VECTOR(Visit) stack = {0};
    Visit top = {function->entry, structural_edge_count(function->entry)};
    function->entry->visit = visit;
    for (;;) {
        if (top.edges_left) {
            Block *next = structural_edge(top.block, --top.edges_left);
            if (next->visit == visit) continue;
            next->visit = visit;
            VECTOR_PUSH(module->scratch, stack, top);
            top = (Visit){next, structural_edge_count(next)};
            continue;
        }
        VECTOR_PUSH(module->arena, order, top.block);
        if (!stack.count) break;
        top = VECTOR_POP(stack);
    }
    arena_release(module->scratch, scratch);

    for (uint32_t front = 0, back = order.count - 1; front < back; front++, back--) {
        Block *swapped = order.items[front];
        order.items[front] = order.items[back];
        order.items[back] = swapped;
    }
    for (uint32_t i = 0; i < order.count; i++) {
        Block *block = order.items[i];
        block->function = function;
        block->index = i;
        block->pred_count = 0;
        block->idom = NULL;
        block->dom_first = 1; // the size of its subtree, until number_dominator_tree
        block->reachable = i == 0;
    }
    function->order = order;
}

_Noreturn static void fail_structure(Module *module, const Block *block, const char *cause) {
    context_fail(module->context, HONE_ERROR_INVALID, "block %%%u %s", block->label->id, cause);
}

// Returns whether any edge leads backwards.
static bool find_predecessors(Module *module, const Function *function) {
    const BlockVector order = function->order;
    uint32_t edges = 0;
    bool has_cycle = false;
    for (uint32_t i = 0; i < order.count; i++) {
        const Block *block = order.items[i];
        const uint32_t count = block->reachable ? block_successor_count(block) : 0;
        for (uint32_t k = 0; k < count; k++) {
            Block *successor = block_successor(block, k);
            if (successor->index <= i) {
                has_cycle = true;
                if (!successor->reachable) fail_structure(module, successor, "is entered from outside its construct");
                if (!successor->index) fail_structure(module, successor, "is an entry block, yet a branch targets it");
            }
            successor->reachable = true;
            successor->pred_count++;
        }
        edges += count;
    }
    Block **storage = ARENA_ARRAY(module->arena, Block *, edges);
    for (uint32_t i = 0; i < order.count; i++) {
        Block *block = order.items[i];
        block->preds = storage;
        storage += block->pred_count;
        block->pred_count = 0;
    }
    for (uint32_t i = 0; i < order.count; i++) {
        Block *block = order.items[i];
        const uint32_t count = block->reachable ? block_successor_count(block) : 0;
        for (uint32_t k = 0; k < count; k++) {
            Block *successor = block_successor(block, k);
            if (!successor->pred_count || successor->preds[successor->pred_count - 1] != block)
                successor->preds[successor->pred_count++] = block;
        }
    }
    return has_cycle;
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
    for (uint32_t i = 0; i < function->order.count; i++) {
        Block *block = function->order.items[i];
        block->is_merge = open && block_merge(open) == block;
        if (block->is_merge) open = open->construct;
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
        }
        block->in_continue = block->in_own_continue || (loop && loop->in_continue);
    }
}

void cfg_compute(Module *module, Function *function) {
    order_blocks(module, function);
    const bool has_cycle = find_predecessors(module, function);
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
}
