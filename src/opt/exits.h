// Jumps out of several constructs at once, where SPIR-V lets a branch leave only one: the jump sets a flag and breaks,
// and each merge block on the way tests the flag before anything else.
#ifndef HONE_OPT_EXITS_H
#define HONE_OPT_EXITS_H

#include "ir/ir.h"

typedef struct Exits {
    Module *module;
    Function *function;
    const Block *loop; // that the jumps stay in, or NULL
    Block *target;     // which a branch may reach from anywhere in `loop` outside inner loops and switches; has no phis
    Inst *flag;        // a temporary that must be false before the first jump; NULL if no jump needed it
    Block **landings;  // by header index, from `first` on: the block where jumps leave that construct
    uint32_t first, count;
} Exits;

// The analysis must be current, and is used until exits_finish. Allocates scratch memory.
Exits exits_start(Module *module, Function *function, const Block *loop, Block *target);

// Makes `block`, whose terminator leaves the function or has an edge to the target, jump there instead.
void exits_add(Exits *exits, Block *block);

// If there is a flag, repair_ssa and promote must follow.
void exits_finish(Exits *exits);

#endif
