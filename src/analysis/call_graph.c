#include "analysis/call_graph.h"

#include "analysis/cfg.h"
#include "ir/annotations.h"

enum { UNSEEN, OPEN, CLOSED };

typedef struct Frame {
    Function *function;
    uint32_t next_call;
} Frame;

static bool is_pinned(const Module *module, const Function *function) {
    return function->is_entry_point || function->address_taken ||
           (function->entry && decoration_find(module, function->inst, NO_MEMBER, DecorationLinkageAttributes));
}

_Noreturn static void fail_recursion(Module *module, const Inst *call) {
    const char *name = name_of(module, call_target(call)->inst, NO_MEMBER);
    if (name) ir_fail_at(module, call, HONE_ERROR_INVALID, "recursion: '%s' is called while it runs", name);
    ir_fail_at(module, call, HONE_ERROR_INVALID, "recursion: function %%%u is called while it runs",
               call_target(call)->inst->id);
}

static void spread_continue(CallGraph *graph) {
    for (uint32_t i = graph->callees_first.count; i-- > 0;) {
        const Function *caller = graph->callees_first.items[i];
        for (uint32_t k = 0; k < caller->calls.count; k++) {
            const Inst *call = caller->calls.items[k];
            if (call_is_live(call) && (call->block->in_continue || graph->nodes[caller->index].called_from_continue))
                graph->nodes[call_target(call)->index].called_from_continue = true;
        }
    }
}

CallGraph call_graph_build(Module *module, Arena *arena, bool all_roots) {
    const uint32_t count = module->functions.count;
    CallGraph graph = {.nodes = ARENA_ZEROED(arena, CallNode, count)};
    VECTOR_START(arena, graph.callees_first, count);
    uint8_t *states = ARENA_ZEROED(arena, uint8_t, count);
    Frame *stack = ARENA_ARRAY(arena, Frame, count);
    for (uint32_t i = 0; i < count; i++) {
        Function *root = module->functions.items[i];
        graph.nodes[i].pinned = is_pinned(module, root);
        if (states[i] != UNSEEN || !(all_roots || graph.nodes[i].pinned)) continue;
        uint32_t depth = 0;
        stack[depth++] = (Frame){root, 0};
        while (depth) {
            Frame *top = &stack[depth - 1];
            Function *function = top->function;
            states[function->index] = OPEN;
            if (function->entry) cfg_update(module, function);
            if (top->next_call == function->calls.count) {
                states[function->index] = CLOSED;
                graph.nodes[function->index].used = true;
                if (function->entry) VECTOR_PUSH(arena, graph.callees_first, function);
                depth--;
                continue;
            }
            const Inst *call = function->calls.items[top->next_call++];
            if (!call_is_live(call)) continue;
            Function *callee = call_target(call);
            graph.nodes[callee->index].call_sites++;
            if (states[callee->index] == OPEN) fail_recursion(module, call);
            if (states[callee->index] == UNSEEN) stack[depth++] = (Frame){callee, 0};
        }
    }
    spread_continue(&graph);
    return graph;
}
