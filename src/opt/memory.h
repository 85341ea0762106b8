// What simplify knows about memory as it walks a function in structured order.
#ifndef HONE_OPT_MEMORY_H
#define HONE_OPT_MEMORY_H

#include "ir/types.h"

// Times count the loads and writes of the walk. Every forward path between two blocks stays between them in the order,
// so what was read at one time still holds unless a write has a later one. A loop header counts as a write.
typedef struct Memory {
    Module *module;
    uint32_t mark; // on a pointer whose note is what is known of it
    uint32_t now;
    uint32_t last_effect;       // something that may have changed or looked at anything
    uint32_t last_shared_write; // to memory that pointers into different variables may both reach
    uint32_t last_write, last_unknown_read;
} Memory;

static inline Memory memory_start(Module *module) { return (Memory){module, .mark = ir_new_mark(module)}; }

static inline void memory_forget(Memory *memory) { memory->last_write = memory->last_effect = ++memory->now; }

// The operands of these two must be resolved. Returns the value that the load is known to give, or NULL.
Inst *memory_load(Memory *memory, Inst *load);

// Removes the store if it changes nothing, or an earlier one that it makes useless.
void memory_store(Memory *memory, Inst *store);

// Does the storage class of the variable or other root of a pointer keep it from changing while the shader runs?
bool is_constant_memory(const Module *module, const Inst *root);

// Can only this entry point read the variable? Workgroup variables that are decorated as blocks overlap.
static inline bool is_contained_variable(const Inst *inst, bool privates) {
    if (is_local_variable(inst, privates)) return true;
    if (!privates || inst->op != OpVariable || ir_literal(inst, 0) != StorageClassWorkgroup) return false;
    const Inst *pointee = type_pointee(inst->type);
    return pointee && !((inst->flags | pointee->flags) & (FLAG_VOLATILE | FLAG_SHARED | FLAG_DECORATED));
}

// Does a fetch say that its texel may change while the shader runs?
static inline bool is_shared_fetch(const Inst *inst) {
    return (inst->op == OpImageFetch || inst->op == OpImageSparseFetch) && inst->literal_count &&
           ir_literal(inst, 0) & (ImageOperandsVolatileTexel | ImageOperandsNonPrivateTexel);
}

// Must a load or an image read stay even if its result is unused? A volatile one must, and so must a coherent one in a
// loop, which may be waiting for another invocation.
bool read_is_effect(const Inst *read);

#endif
