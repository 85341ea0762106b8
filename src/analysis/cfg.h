// Block order, predecessors, dominators and structured constructs, for any control-flow graph. The answers are fields
// of Block, so each is read in constant time.
//
// Real edges are a terminator's. Structural edges add header-to-merge and header-to-continue. The order is a reverse
// post-order over structural edges in which every construct is one interval that its merge block ends, and a loop's
// continue construct is the tail of the loop's interval. Predecessors and dominators use real edges only.
#ifndef HONE_ANALYSIS_CFG_H
#define HONE_ANALYSIS_CFG_H

#include "ir/prefetch.h"

void cfg_compute(Module *module, Function *function);

// Makes Function.order and the analysis fields of its blocks current. The function must have a body.
static inline void cfg_update(Module *module, Function *function) {
    if (!function->cfg_valid) cfg_compute(module, function);
}

// Both blocks must be reachable. A block dominates itself.
static inline bool block_dominates(const Block *above, const Block *below) {
    return below->dom_first - above->dom_first < above->dom_end - above->dom_first;
}

// Is `block` the header or inside the construct that it heads?
static inline bool construct_contains(const Block *header, const Block *block) {
    return block->index - header->index < block_merge(header)->index - header->index;
}

// The innermost loop whose iterations run `block`: unlike Block.loop, a header's own.
static inline Block *block_own_loop(Block *block) { return block_is_loop(block) ? block : block->loop; }

// Does a loop header choose between two blocks of its body? Any other block would need a selection merge for that.
static inline bool loop_header_forks(const Block *header) {
    if (header->last->op != OpBranchConditional) return false;
    for (uint32_t i = 0; i < 2; i++) {
        const Block *target = block_successor(header, i);
        if (target == block_merge(header) || target == block_continue(header)) return false;
    }
    return block_successor(header, 0) != block_successor(header, 1);
}

// A switch with only a default: a construct that exists so that its body can break out of it.
static inline bool block_is_scope(const Block *block) {
    return block->merge && block->last->op == OpSwitch && block->last->ref_count == 2;
}

#endif
