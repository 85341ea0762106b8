// Which calls to inline (inline_plan.c), and inlining them (inline.c).
#ifndef HONE_OPT_INLINE_H
#define HONE_OPT_INLINE_H

#include "analysis/call_graph.h"

typedef struct Callee {
    uint32_t sites_left;    // the last of them takes the body away instead of copying it
    bool inlined;           // it must have been through merge_returns
    bool illegal_argument;  // some call passes a pointer that a legal call may not
    bool arguments_overlap; // some call may pass a pointer to memory that the callee also reaches another way
    bool takes_values;      // where its calls may still pass pointers
} Callee;

typedef struct InlinePlan {
    Module *module;
    CallGraph graph;
    Callee *callees; // by Function.index
    uint32_t count;
    uint32_t engines;
} InlinePlan;

InlinePlan plan_start(Module *module, uint32_t engines);

// NULL for a function that was made after the plan.
static inline Callee *plan_of(const InlinePlan *plan, const Function *function) {
    return function->index < plan->count ? &plan->callees[function->index] : NULL;
}

typedef enum Verdict {
    VERDICT_KEEP,
    VERDICT_MOVE,    // its one call takes it as it is, unoptimised
    VERDICT_COPY,    // optimise it once, then copy it to each call
    VERDICT_MEASURE, // optimise it, then ask plan_accepts
} Verdict;

Verdict plan_verdict(const InlinePlan *plan, const Function *function);
bool plan_accepts(const InlinePlan *plan, const Function *function);

// Turns the pointer parameters that a function only reads into values. inline_calls then mends each call to it.
void take_parameters_by_value(InlinePlan *plan, Function *function, bool will_be_copied);
void load_arguments(Module *module, Inst *call);
bool arguments_may_overlap(Module *module, const Inst *call);

// Replaces each call to an `inlined` callee with its body.
void inline_calls(Module *module, Function *function, InlinePlan *plan);

#endif
