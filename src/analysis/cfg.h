// Block order, predecessors, dominators and structured constructs, for any control-flow graph. The answers are fields
// of Block, so each is read in constant time.
//
// Real edges are a terminator's. Structural edges add header-to-merge and header-to-continue. The order is a reverse
// post-order over structural edges in which every construct is one interval that its merge block ends, and a loop's
// continue construct is the tail of the loop's interval. Predecessors and dominators use real edges only.
#ifndef HONE_ANALYSIS_CFG_H
#define HONE_ANALYSIS_CFG_H

#include "ir/ir.h"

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

#endif
