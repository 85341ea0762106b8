// Restores dominance for uses that an edit of the control flow cuts off from their definitions. An address or a handle
// is made again at the use. Any other value passes through a FLAG_TEMPORARY variable, which promote must remove.
#ifndef HONE_IR_REPAIR_SSA_H
#define HONE_IR_REPAIR_SSA_H

#include "ir/ir.h"

// `user` is the block that reads the value: for a phi, the predecessor.
typedef bool IsCut(const Block *definer, const Block *user, const void *data);

void demote_uses(Module *module, Function *function, IsCut *is_cut, const void *data);

// Demotes each use that its definition no longer dominates.
void repair_ssa(Module *module, Function *function);

// Replaces a phi by a load before `code`, of a variable that each predecessor stores to.
void demote_phi(Module *module, Inst *phi, Inst *code);

// Passes the phis of a block, which heads no loop, through variables too.
void demote_phis(Module *module, Block *block);

// No phi may have a type that is only for storage, so such a value travels in 32 bits. Any other type is its own.
Inst *carrier_type(Module *module, Inst *type);

// Converts a value to or from its carrier, before `position` if it has another type.
Inst *convert_width(Module *module, Inst *position, Inst *value, Inst *type);

// Is it an image or sampler, or an address, that gives the same value if it is computed again later?
bool can_recompute(Inst *value);

#endif
