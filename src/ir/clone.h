// Copies blocks, for inlining and unrolling.
#ifndef HONE_IR_CLONE_H
#define HONE_IR_CLONE_H

#include "ir/ir.h"

// One copy: an original that carries `mark` has its counterpart in its note. Anything else stands for itself.
typedef struct Cloner {
    Module *module;
    uint32_t mark;
} Cloner;

static inline Cloner cloner_start(Module *module) { return (Cloner){module, ir_new_mark(module)}; }

static inline void clone_set(Cloner cloner, Inst *original, Inst *counterpart) {
    original->mark = cloner.mark;
    original->note.inst = counterpart;
}

static inline Inst *clone_of(Cloner cloner, Inst *original) {
    original = ir_resolve(original);
    return original->mark == cloner.mark ? original->note.inst : original;
}

static inline Block *clone_of_block(Cloner cloner, const Block *block) { return clone_of(cloner, block->label)->block; }

// Copies a run of a function's order into `into`, and adds the calls to its list. A phi that already has a counterpart
// is left out. Counts the copies against the limit on growth.
void clone_blocks(Cloner cloner, Function *into, Block *const *blocks, uint32_t count);

#endif
