// Keeps debug information true while code moves. Nothing here may influence the code itself.
#ifndef HONE_OPT_DEBUG_INFO_H
#define HONE_OPT_DEBUG_INFO_H

#include "ir/types.h"

// Records in each location of `body` that it is inlined at `call`.
void debug_relocate(Module *module, const Inst *call, BlockVector body);

// Do two instructions belong to the same inlined copy of a function?
bool debug_same_frame(const Module *module, const Inst *first, const Inst *second);

// Says before `position` that the part at `path` of the source variable of `declare` now holds `value`.
void debug_emit_value(Module *module, const Inst *declare, Inst *position, Inst *value, Literals path);

// Declares each Private variable that has a source variable as a local of the entry point too, so that its values are
// described once it is promoted.
void debug_declare_privates(Module *module, Function *entry_point);

// Removes the values that no debugger could show, and lets the others take the line of the code before them.
void debug_prune(Module *module, const Function *function);

#endif
