// DXC opens and closes a critical section around each access to a rasterizer-ordered view, but a fragment may do so
// only once. One section, outside every branch and loop, covers them all.
//
//     if (c) { begin; a; end }                begin
//     begin; b; end                     =>    if (c) { a }
//                                             b; end
#include "legal/legal.h"

#include "analysis/cfg.h"

// Every invocation that has not returned runs such a block exactly once.
static bool runs_once(const Block *block) { return block->reachable && !block->depth && !block_is_loop(block); }

void place_interlock(Module *module, Function *function) {
    cfg_update(module, function);
    const BlockVector order = function->order;
    Inst *begin = NULL, *end = NULL; // go before these
    uint32_t first = 0, last = 0;    // the blocks of the first and last marker
    for (uint32_t i = 0; i < order.count; i++)
        for (Inst *inst = order.items[i]->first; inst; inst = inst->next) {
            if (inst->op != OpBeginInvocationInterlockEXT && inst->op != OpEndInvocationInterlockEXT) continue;
            if (begin == inst || !begin) begin = inst->next, first = i;
            end = inst->next, last = i;
            ir_remove(inst);
        }
    if (!begin) return;

    while (first && !runs_once(order.items[first])) begin = order.items[--first]->last;
    while (last < order.count && !runs_once(order.items[last]))
        end = ++last < order.count ? block_first_code(order.items[last]) : NULL;
    ir_emit(module, begin, OpBeginInvocationInterlockEXT, NULL, NO_REFS, NO_LITERALS);
    if (end) ir_emit(module, end, OpEndInvocationInterlockEXT, NULL, NO_REFS, NO_LITERALS);
    for (uint32_t i = first; i < last; i++) {
        Inst *exit = order.items[i]->last;
        if (exit->op == OpReturn || exit->op == OpKill || exit->op == OpTerminateInvocation)
            ir_emit(module, exit, OpEndInvocationInterlockEXT, NULL, NO_REFS, NO_LITERALS);
    }
}
