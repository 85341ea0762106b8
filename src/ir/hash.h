// Hashing and comparing instructions by what they compute. Hashes use ids, never addresses, so runs repeat exactly.
#ifndef HONE_IR_HASH_H
#define HONE_IR_HASH_H

#include "ir/ir.h"

static inline uint32_t hash_mix(uint32_t hash, uint32_t word) {
    return ((hash << 7 | hash >> 25) ^ word) * 0x9E3779B1U;
}

// The refs must be resolved.
static inline uint32_t hash_operation(uint32_t op, const Inst *type, Refs refs, Literals literals) {
    uint32_t hash = hash_mix(op << 16, type->id);
    for (uint32_t i = 0; i < refs.count; i++) hash = hash_mix(hash, refs.items[i]->id);
    for (uint32_t i = 0; i < literals.count; i++) hash = hash_mix(hash, literals.items[i]);
    return hash ^ hash >> 16;
}

// The refs must be resolved; those of `inst` need not be.
static inline bool is_operation(const Inst *inst, uint32_t op, const Inst *type, Refs refs, Literals literals) {
    if (inst->op != op || inst->type != type || inst->ref_count != refs.count || inst->literal_count != literals.count)
        return false;
    for (uint32_t i = 0; i < refs.count; i++)
        if (ir_ref(inst, i) != refs.items[i]) return false;
    for (uint32_t i = 0; i < literals.count; i++)
        if (ir_literal(inst, i) != literals.items[i]) return false;
    return true;
}

#endif
