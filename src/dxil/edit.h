// Lets the shared passes change a DXIL function: hides what they do not know, and turns what they make into LLVM's
// instructions.
#ifndef HONE_DXIL_EDIT_H
#define HONE_DXIL_EDIT_H

#include "dxil/module.h"

// Visits the reachable code, definitions before their uses. The instruction may be removed or replaced.
#define FOR_EACH_INST(inst, function)                                                                                  \
    for (uint32_t block_index = 0; block_index < (function)->order.count; block_index++)                               \
        for (Inst * (inst) = (function)->order.items[block_index]->first; inst; (inst) = (inst)->next)

typedef struct Edit {
    Function *function;
    uint32_t first_id;    // of the instructions made since
    InstVector casts;     // pairs of a bitcast that only lifetime markers and copies use, and its pointer
    InstVector stand_ins; // the load and the store that say what each copy does
    InstVector pinned;    // variables that must stay, and are volatile for that
} Edit;

// Keeps promote away from each static variable that more than entry points can see.
void pin_shared_statics(Module *module);

// The scratch arena must not be released between these two, and no edge may change.
Edit edit_begin(Module *module, Function *function);
void edit_unpin(const Edit *edit); // lets the code that only reads see through the pinned variables
void edit_end(Module *module, const Edit *edit);

#endif
