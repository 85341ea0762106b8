// The table of types and constants, for the reader to inline. Passes use ir_intern.
#ifndef HONE_IR_INTERN_H
#define HONE_IR_INTERN_H

#include "ir/hash.h"
#include "ir/types.h"

void intern_grow(Module *module);

// Returns the slot that holds this operation, or the empty one where it belongs.
static ALWAYS_INLINE Inst **intern_find(const Module *module, uint32_t op, const Inst *type, Refs refs,
                                        Literals literals) {
    for (uint32_t index = hash_operation(op, type, refs, literals);; index++) {
        Inst **slot = &module->interned[index & module->interned_mask];
        if (!*slot || is_operation(*slot, op, type, refs, literals)) return slot;
    }
}

// ir_intern_inst for an instruction whose refs are resolved.
static ALWAYS_INLINE Inst *intern_resolved(Module *module, Inst *inst) {
    if (UNLIKELY(module->interned_count * 2 >= module->interned_mask)) intern_grow(module);
    Inst **slot = intern_find(module, inst->op, inst->type, refs_from(inst, 0), literals_from(inst, 0));
    if (*slot) return *slot;
    if (inst->type == module->no_type) type_measure(module, inst);
    module->interned_count++;
    *slot = inst;
    return ir_add_global(module, inst);
}

#endif
