// The first half of promotion: finds how local variables are accessed, and decides what becomes of each part.
#ifndef HONE_OPT_SLOTS_H
#define HONE_OPT_SLOTS_H

#include "ir/types.h"
#include "opt/passes.h"

typedef enum SlotMode {
    SLOT_INSIDE, // part of an enclosing slot that is a value or memory
    SLOT_VALUE,  // becomes one SSA value
    SLOT_SPLIT,  // each member has a slot with a mode of its own
    SLOT_MEMORY, // stays, or becomes, a variable
} SlotMode;

typedef struct Slot Slot;
typedef struct Local Local;

typedef struct BlockList {
    Block *block;
    struct BlockList *next;
} BlockList;

// A variable, or a part of one that a constant path reaches. Vectors are never split.
struct Slot {
    Inst *type;
    Local *local;
    Slot *parent, *first_child, *next_sibling;
    Slot *home;  // the value or memory that holds it; itself if it is split
    Inst *value; // of a value: what it holds at this point of the walk, or NULL. Of memory: its variable.
    BlockList *stored_in;
    const Block *written_in; // of the latest store to exactly this slot
    uint32_t written_lanes;  // by that block so far
    uint32_t id, index;      // `index` is its place in the parent
    uint32_t accesses;       // loads and stores of exactly this slot
    uint32_t accesses_inside;
    uint8_t depth, mode;
    bool escapes, escapes_inside; // its address is needed, or it is indexed at run time
    bool stored_inside;
    bool is_read; // itself, in part, or as part of its parent
};

struct Local {
    Slot slot;
    Inst *variable;
    Block *scope;       // the nearest block that dominates every access
    Block *first_store; // that block, if its first access is a whole store; or else NULL
    bool stored_elsewhere, read_across_blocks;
    Inst *first_declare, *last_declare; // debug records that the walk has passed
};

static inline bool local_needs_phis(const Local *local) { return local->stored_elsewhere && local->read_across_blocks; }

// A load, store, access chain or debug record, in the order of the code.
typedef struct Access {
    Inst *inst;
    Slot *slot; // NULL for a record about some other pointer
    union {
        Inst *lane; // the index into a vector slot, or NULL
        Slot *base; // of an access chain
    };
} Access;

typedef struct Slots {
    Module *module;
    Function *function;
    Promotion promotion;
    VECTOR(Local *) locals;
    VECTOR(Access) accesses;
    uint32_t *first_access; // by block index, with one more entry for the end
    Slot **children;        // hashed by parent and index
    uint32_t slot_count, child_count, child_mask;
    uint32_t mark; // on a pointer whose note says where it points
    bool has_records, any_phis;
    Promoted result;
} Slots;

// Fills in `slots`, of which the first three members are set, in the scratch arena.
void slots_find(Slots *slots);

// The slot of one member, which is made if there is none yet.
Slot *slot_member(Slots *slots, Slot *parent, uint32_t index);

#endif
