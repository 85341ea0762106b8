// Places: a variable or value, and a path of indices into it. Holds for both dialects.
#ifndef HONE_LEGAL_PLACES_H
#define HONE_LEGAL_PLACES_H

#include "ir/types.h"
#include "opt/passes.h"

enum { MAX_PLACE_DEPTH = 14 };

typedef struct Index {
    Inst *value; // may be NULL when the index is known
    uint32_t number;
    bool known;
} Index;

typedef struct Place {
    Inst *root; // the path leads into what a pointer points at, and into any other value itself
    uint16_t depth;
    uint16_t flags; // FLAG_NON_UNIFORM, if a pointer on the way had it
    Index path[MAX_PLACE_DEPTH];
} Place;

static inline Index index_known(uint32_t number) { return (Index){NULL, number, true}; }

static inline Index index_of(Inst *value) {
    Index index = {value, 0, false};
    index.known = constant_index(value, &index.number);
    return index;
}

static inline bool index_equal(Index a, Index b) {
    return a.known ? b.known && a.number == b.number : a.value == b.value;
}

static inline uint32_t index_hash(Index index) { return index.known || !index.value ? index.number : index.value->id; }

// It takes and gives only numbers, so no step of legalisation has a use for it.
static inline bool is_arithmetic(const Inst *inst) {
    return op_has(inst->op, TRAIT_LANEWISE) && inst->op != OpSelect && inst->op != OpCopyObject;
}

// The index as an operand.
Inst *index_value(Module *module, Index index);

// Converts an integer, before `position` if it has another type.
Inst *emit_as_u32(Module *module, Inst *position, Inst *value);

// For messages: the name in quotes, or else the id. Lasts as long as the module.
const char *quoted_name(Module *module, const Inst *inst);

// These return false, leaving the place of no use, when the path would pass MAX_PLACE_DEPTH.
bool place_prepend(Place *place, Index index);
bool place_append(Place *place, const Place *tail);

// Moves the root to the composite that it extracts from.
bool place_undo_extract(Place *place);

// Moves the root, a pointer, back through its access chains and copies.
bool place_undo_chains(Place *place);

// Takes `count` indices off the front of the path.
void place_drop(Place *place, uint32_t count);

bool place_equal(const Place *a, const Place *b);
bool place_of_pointer(Inst *pointer, Place *place);

// NULL when the path does not fit the root's type.
Inst *place_type(const Place *place);

// These need a pointer as the root, and a path that fits. They insert their code before `position`.
Inst *place_emit_pointer(Module *module, Inst *position, const Place *place);
Inst *place_emit_load(Module *module, Inst *position, const Place *place);

// How a function uses one of its variables.
typedef struct Local {
    Inst *variable;
    InstVector loads, stores; // of the variable or of any part, in block order
    bool escapes;             // some other instruction takes its address
    // For the tracer: the length of the shortest path that is stored to, and a bit for each level at which one is
    // known.
    uint16_t least_store_depth, known_store_levels;
} Local;

typedef struct Locals {
    VECTOR(Local *) loaded; // in the order of their first loads
    Promotion which;
    uint32_t mark;
} Locals;

// Lists the uses of the variables that promote would take, in the scratch arena. Claims the notes of
// those variables and of pointers into them, and makes the note of each load and store a number that rises along its
// block.
Locals locals_collect(Module *module, Function *function, Promotion which);

static inline Local *locals_find(const Locals *locals, const Inst *root) {
    return root->mark == locals->mark ? root->note.data : NULL;
}

#endif
