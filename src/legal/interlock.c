// DXC opens and closes a critical section around each access to a rasterizer-ordered view, but a fragment may do so
// only once. One section, outside every branch and loop, covers them all.
//
//     if (c) { begin; a; end }                begin
//     begin; b; end                     =>    if (c) { a }
//                                             b; end
#include "legal/legal.h"

#include "analysis/call_graph.h"
#include "analysis/cfg.h"

// Every invocation that has not returned runs such a block exactly once.
static bool runs_once(const Block *block) { return block->reachable && !block->depth && !block_is_loop(block); }

// Removes a function's markers. A call counts as one if the callee has `mark`, which this then gives the function.
static void place_section(Module *module, Function *function, uint32_t mark) {
    cfg_update(module, function);
    const BlockVector order = function->order;
    Inst *begin = NULL, *end = NULL; // go before these
    uint32_t first = 0, last = 0;    // the blocks of the first and last marker
    for (uint32_t i = 0; i < order.count; i++)
        for (Inst *inst = order.items[i]->first; inst; inst = inst->next) {
            const bool is_call = inst->op == OpFunctionCall && ir_ref(inst, 0)->mark == mark;
            if (!is_call && !is_interlock(inst)) continue;
            if (begin == inst || !begin) begin = is_call ? inst : inst->next, first = i;
            end = inst->next, last = i;
            if (!is_call) ir_remove(inst);
        }
    if (begin) function->inst->mark = mark;
    if (!begin || !function->is_entry_point) return;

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

void place_interlock(Module *module, Function *function) { place_section(module, function, ir_new_mark(module)); }

void place_interlocks(Module *module, const hone_options *options, const char *argument) {
    (void)options, (void)argument;
    const FunctionVector functions = call_graph_build(module, module->scratch, false).callees_first;
    const uint32_t mark = ir_new_mark(module);
    for (uint32_t i = 0; i < functions.count; i++) place_section(module, functions.items[i], mark);
}
