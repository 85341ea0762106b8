// Every pass. Each leaves the function valid, and updates the control-flow analysis itself if it needs it.
#ifndef HONE_OPT_PASSES_H
#define HONE_OPT_PASSES_H

#include "opt/options.h"

// ---- The engines of -O ----

// Runs all steps of `options`.
void run_steps(Module *module, const hone_options *options);

// Runs a combination of ENGINE_* bits over the module.
void pipeline_run(Module *module, const hone_options *options, uint32_t engines);

// Leaves a function with at most one return, outside all constructs. With `for_continue` it also has no other way to
// end, so that it fits in a continue construct. Returns true if it changed the function; promote must follow.
bool merge_returns(Module *module, Function *function, bool for_continue);
bool can_return_from_continue(const Function *function);

typedef struct Promotion {
    bool privates;                        // also take Private variables: no other code can see them while this runs
    bool (*wanted)(const Inst *variable); // which variables to take; NULL for all
} Promotion;

typedef struct Promoted {
    bool changed;
    bool left_some; // variables remain that a constant index or a known pointer could free
    bool pointers;  // it promoted a variable that holds a pointer
} Promoted;

Promoted promote(Module *module, Function *function, Promotion promotion);

typedef struct Simplified {
    bool again;      // it learnt something too late to use
    bool addressing; // an index or a pointer became known, or a branch went, so promote may do more
} Simplified;

Simplified simplify(Module *module, Function *function);
bool sweep(Module *module, Function *function, bool privates); // true if simplify could now do more
bool tidy(Module *module, Function *function);                 // true if simplify could now do more
bool unroll(Module *module, Function *function);               // true if it unrolled a loop; promote must follow

// Does a conditional inside the selection use its merge block as an early exit? The merge must then stay.
bool has_early_exit(const Block *header);

// The label that a switch, whose refs are resolved, goes to for `selector`.
Inst *switch_target(const Inst *branch, uint64_t selector); // NULL if the switch must keep its cases

// Repeats each image or sampler load, and what is made from one, in every block that uses it.
// Returns true if it repeated any, which may leave the originals unused.
bool localize_handles(Module *module, Function *function);

#endif
