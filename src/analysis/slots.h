// What every variable holds at one point of the code: a tree (see tree.h) in each slot. States share the pages that
// they agree on, so keeping one is free, and a join looks only at the slots that differ.
#ifndef HONE_ANALYSIS_SLOTS_H
#define HONE_ANALYSIS_SLOTS_H

#include "analysis/tree.h"

enum { PAGE_BITS = 3, PAGE_ITEMS = 1 << PAGE_BITS };

// A state is the number of its top page. In state 0 every slot is undefined.
typedef uint32_t State;

typedef struct Page {
    uint32_t items[PAGE_ITEMS]; // trees in the lowest level, and pages above it
    uint32_t stamp;             // the epoch in which it was made and may change, or what else it is: see slots.c
} Page;

typedef struct Slot {
    const Inst *type;
    const Block *scope; // or NULL: see Origin
} Slot;

typedef struct Slots {
    Forest *forest;
    VECTOR(Slot) all;
    VECTOR(Page) pages;
    uint32_t top_shift; // how far to shift a slot's number for its item in the top page
    uint32_t epoch;     // step it whenever a state is kept
    WordVector inputs;
} Slots;

// Call it once all slots are there.
void slots_start(Slots *slots);

Tree slot_read(Slots *slots, State state, uint32_t slot);
State slot_write(Slots *slots, State state, uint32_t slot, Tree value);

// Makes a range of slots undefined.
State slots_clear(Slots *slots, State state, NodeRange range);

// As tree_open and tree_join.
State slots_open(Slots *slots);
State slots_join(Slots *slots, const Join *join, Literals inputs, State open);

#endif
