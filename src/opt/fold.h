// Folding: the rules that simplify applies to each instruction without side effects, other than phis, loads, access
// chains and copies.
#ifndef HONE_OPT_FOLD_H
#define HONE_OPT_FOLD_H

#include "ir/types.h"

typedef struct Folder {
    Module *module;
    Inst *at; // the instruction being folded
    // The rest belongs to the rules, and is zero at the start of a walk.
    uint32_t depth;        // of rules that are waiting for fold_emit
    uint32_t insert_mark;  // on each insert into an aggregate whose note says what its chain has written
    uint32_t insert_count; // inserts seen, less the operands of the constructs that have replaced whole chains
} Folder;

// Returns a value that can stand in for `inst`; `inst` itself after changing it in place, to have it folded again; or
// NULL. It must not have FLAG_DECORATED. inst->refs are resolved and already folded, but read their own operands
// through ir_ref. The caller merges flags into an existing value that stands in.
Inst *fold_inst(Folder *folder, Inst *inst);

// For rules: makes an instruction before `folder->at`, with its location and precision, then folds and numbers it.
// Returns the value to use.
Inst *fold_emit(Folder *folder, uint32_t op, Inst *type, Refs refs, Literals literals);

// The constant that `inst` gives when its refs are `operands`; NULL if that is unknown, undefined, or not one that
// inst's flags allow. Changes no function.
Inst *fold_evaluate(Module *module, const Inst *inst, Inst *const *operands);

// May rewrite an instruction with FLAG_REGROUP in place, with new ones just before it, so that its operands fall out of
// use. Whatever a later instruction uses must have a mark of at least `used_later`.
void regroup(Module *module, Inst *root, uint32_t used_later);

// Sets FLAG_EXACT on the float instructions that Invariant, the float controls or `strict` bind. Runs once, before any
// other pass.
void mark_exact(Module *module, bool strict);

#endif
