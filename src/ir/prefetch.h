// A function with some hundred thousand instructions does not fit the cache, and a walk over it would wait on memory at
// each step. These ask for what the walk will come to.
#ifndef HONE_IR_PREFETCH_H
#define HONE_IR_PREFETCH_H

#include "ir/ir.h"

enum { PREFETCH_AHEAD = 16, CACHE_LINE = 64 }; // items of a list; bytes

// Code mostly lies in memory in its order. For a walk over all of it, in which `direction` is 1 or -1.
static ALWAYS_INLINE void prefetch_code(const Inst *inst, intptr_t direction) {
    PREFETCH((uintptr_t)inst + (uintptr_t)(direction * 32 * CACHE_LINE));
    PREFETCH((uintptr_t)inst + (uintptr_t)(direction * 33 * CACHE_LINE));
}

// `inst` may be NULL.
static ALWAYS_INLINE void prefetch_inst(const Inst *inst) {
    PREFETCH((uintptr_t)inst + offsetof(Inst, type));
    PREFETCH((uintptr_t)inst + sizeof(Inst) + sizeof(Inst *));
}

static ALWAYS_INLINE void prefetch_block_ends(const Block *block) {
    prefetch_inst(block->first);
    prefetch_inst(block->last);
    prefetch_inst(block->merge);
}

// An item of a list that is being walked from its start.
static ALWAYS_INLINE Inst *inst_at(InstVector list, uint32_t index) {
    if (index + PREFETCH_AHEAD < list.count) prefetch_inst(list.items[index + PREFETCH_AHEAD]);
    return list.items[index];
}

// The same, for a walk that looks only at the ends of blocks.
static ALWAYS_INLINE Block *block_at(BlockVector list, uint32_t index) {
    if (index + 2 * PREFETCH_AHEAD < list.count) {
        PREFETCH(list.items[index + 2 * PREFETCH_AHEAD]);
        prefetch_block_ends(list.items[index + PREFETCH_AHEAD]);
    }
    return list.items[index];
}

#endif
