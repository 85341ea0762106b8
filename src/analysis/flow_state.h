// What the parts of flow_build share: flow.c walks the spots, flow_values.c knows instructions, flow_memory.c memory.
#ifndef HONE_ANALYSIS_FLOW_STATE_H
#define HONE_ANALYSIS_FLOW_STATE_H

#include "analysis/flow.h"
#include "analysis/slots.h"
#include "analysis/spots.h"

typedef enum Tracking {
    TRACK_NOTHING, // a read depends on its address alone
    TRACK_FIXED,   // it holds `contents` throughout
    TRACK_POOLED,  // every write is poured into `contents`, which every read sees
    TRACK_SLOT,    // in Flow.state, which changes as the code runs
} Tracking;

// A variable, or all that share an identity.
typedef struct Memory {
    const Inst *type;
    MemoryKind kind;
    Tracking tracking;
    bool shared; // other invocations write it too
    uint32_t slot;
    Tree contents;
} Memory;

// What a pointer or handle stands for.
typedef struct Place {
    uint32_t memory;
    Literals path;
    bool indirect;    // see Storage
    const Port *port; // or NULL
} Place;

#define NO_PLACE 0U

typedef struct Value {
    Tree tree;
    uint32_t place; // in Flow.places
} Value;

typedef struct Flow {
    Survey *survey;
    Module *module;
    Graph *graph;
    Question question;
    Spots spots;
    Forest forest;
    Slots slots;
    Probes probes;
    bool probe_results;

    // By instruction number, and then for the globals that carry `mark`. A function never runs twice at once.
    VECTOR(Value) values;
    uint32_t mark;

    VECTOR(Memory) memories;
    VECTOR(Place) places;
    const Inst *cells;                     // the type of a resource that has none of its own: a long array of scalars
    uint32_t aliased[MEMORY_RESOURCE + 1]; // the place of each kind's ALIASED_MEMORY
    uint32_t output_places;                // the first of one for each output of a port without a variable
    NodeRange *locals;                     // by Function.index: its slots

    // Bits by MemoryKind.
    uint32_t stray_kinds;  // a pointer of unknown origin was used, so all of that kind must be taken for one memory
    uint32_t filled_kinds; // a read may see something

    // Where the walk is:
    State state;
    uint32_t control;
    uint32_t discards; // a node
} Flow;

// ---- flow_values.c ----

Value *flow_add_global(Flow *flow, Inst *global);

// The pointer lasts until another global is first used.
static inline Value *value_of(Flow *flow, Inst *inst) {
    if (inst->block ? inst->op != OpLabel : inst->mark == flow->mark) return &flow->values.items[inst->note.number];
    return flow_add_global(flow, inst);
}

static inline Tree tree_of(Flow *flow, Inst *inst) { return value_of(flow, inst)->tree; }
static inline uint32_t whole_of(Flow *flow, Inst *inst) {
    return tree_gather(&flow->forest, inst->type, tree_of(flow, inst));
}

// Runs any instruction but a phi, a call to code, a branch or a return.
Value flow_run(Flow *flow, Inst *inst);

// ---- flow_memory.c ----

// Gives each variable and handle its place, and sets the state as it is when the shader starts.
void memory_start(Flow *flow);

// The place that an access chain leads to; or, for any other instruction, some part of its operand's.
uint32_t place_step(Flow *flow, const Inst *inst, uint32_t base);

// What an access through a pointer or handle reaches: a node for its address, and a place that is never NO_PLACE.
Value memory_target(Flow *flow, Inst *pointer);

// Both access `type` at a target. `cause` is a node that picks what is read, besides the address.
Value memory_read(Flow *flow, const Inst *inst, Value target, const Inst *type, uint32_t cause);
void memory_write(Flow *flow, const Inst *inst, Value target, const Inst *type, Tree value, bool maybe);

// Reads or writes one of the cells of Access. The instruction's other operands are in `address`.
uint32_t cell_read(Flow *flow, const Inst *inst, Inst *handle, uint32_t cell, uint32_t address);
void cell_write(Flow *flow, const Inst *inst, Inst *handle, uint32_t cell, uint32_t address, uint32_t value);

// Reads or writes a port without a variable, as `inst` does. Its other operands are in `cause`.
Tree port_access(Flow *flow, const Inst *inst, const Access *access, uint32_t cause);

// Makes the outputs of a stream, or with HONE_NONE of all, depend on what they now hold and on `cause`.
void outputs_leave(Flow *flow, uint32_t stream, uint32_t cause);

#endif
