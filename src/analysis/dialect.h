// All that the dependence analyses ask about a format. Each format answers in its own queries.c.
#ifndef HONE_ANALYSIS_DIALECT_H
#define HONE_ANALYSIS_DIALECT_H

#include "ir/ir.h"

// ---- Memory ----

typedef enum MemoryKind {
    MEMORY_NONE,
    MEMORY_CONSTANT, // nothing writes it
    MEMORY_INPUT,    // holds inputs of the stage
    MEMORY_PRIVATE,  // only this invocation writes it
    MEMORY_GROUP,    // shared by a workgroup or a patch
    MEMORY_RESOURCE, // a buffer or an image
} MemoryKind;

#define ALIASED_MEMORY UINT64_MAX // the identity of all that may overlap, and of what addresses point to

typedef struct Storage {
    MemoryKind kind;
    uint64_t identity; // equal ones of one kind are the same memory; 0 for memory of its own
    bool indirect;     // a load gives a handle to the memory, and not its contents
} Storage;

// ---- The interface of an entry point ----

// In a path of member indexes:
#define SOME_MEMBER UINT32_MAX    // one that is chosen at run time
#define ANYWHERE (UINT32_MAX - 1) // any part, of any type; the rest of the path says nothing

typedef enum PortKind { PORT_INPUT, PORT_OUTPUT, PORT_VIEW } PortKind;

// A variable or signature element that holds consecutive scalars of Interface.inputs or outputs.
typedef struct Port {
    PortKind kind;
    uint32_t first, count;
    bool shared; // an output that other invocations write too

    Inst *variable;        // or NULL when operations name the port
    const Literals *paths; // with a variable: where each scalar is in it. A vertex's index is SOME_MEMBER.
    uint32_t columns;      // without one: the length of a row
} Port;

typedef VECTOR(hone_scalar) ScalarVector;

typedef struct Interface {
    const char *name, *stage_name;
    hone_stage stage;
    uint32_t index; // among the entry points
    bool uses_view;
    bool passes_through; // with no code to do it, each output that is not per patch is the input in the same place
    Function *roots[2];  // the entry function, and one that runs after it or NULL
    VECTOR(Port) ports;
    VECTOR(hone_element) elements;
    ScalarVector inputs, outputs;
    VECTOR(bool) varies; // for each of `inputs`: it can differ within a quad
} Interface;

// ---- Instructions ----

// What an instruction does besides computing its result from its operands.
enum {
    DOES_LANEWISE = 1 << 0,  // lane i of the result needs only lane i of each vector operand of its length
    DOES_READ = 1 << 1,      // the memory behind its pointer operands and Access.handle
    DOES_WRITE = 1 << 2,     // likewise
    DOES_ATOMIC = 1 << 3,    // on the pointer that is its first operand
    DOES_LOAD = 1 << 4,      // as OpLoad does, in a way that its other operands choose
    DOES_PORT = 1 << 5,      // reads or writes Access.port
    DOES_DISCARD = 1 << 6,   // if its operands say so
    DOES_EMIT = 1 << 7,      // a vertex of Access.stream
    DOES_EFFECT = 1 << 8,    // something else that shows outside the invocation
    DOES_WAVE = 1 << 9,      // its result depends on which lanes are active
    DOES_QUAD = 1 << 10,     // it reads other lanes of the quad, all of which take part
    DOES_GRADIENT = 1 << 11, // it differentiates across the quad
    DOES_AGREE = 1 << 12,    // all lanes of a quad that run it together get one result
    DOES_DIFFER = 1 << 13,   // they may get different results from equal operands
    DOES_VIEW = 1 << 14,     // it reads the current view's layer of an attachment
};

typedef struct Access {
    Inst *handle;     // or NULL
    const Port *port; // or NULL if the interface lacks it
    Inst *row;        // NULL for the first
    Inst *value;      // what is written; NULL for a read
    uint32_t column, stream;
    bool unseen_by_dxc; // DXC does not know that it reads the port

    // A load or store through `handle` may say which cells of each element or texel it takes. Lane or member i of its
    // result, or the ith scalar among `stored`, is then cell `first_cell` + i.
    bool by_cells;
    uint32_t first_cell;
    Refs stored;
} Access;

// What an instruction differentiates: the first `lanes` lanes of each of `count` refs from `first` on.
typedef struct Gradient {
    uint32_t first, count, lanes;
    bool of_coordinate; // as a sample does; or else of a value, as ddx does
} Gradient;

typedef struct Queries {
    uint32_t (*entry_count)(Module *module);                // fails for a module that cannot be analysed
    Interface (*interface)(Module *module, uint32_t entry); // in Module.arena
    bool (*is_exported)(const Module *module, const Function *function);

    // The memory that a variable, or an instruction of the dialect's own, stands for; MEMORY_NONE if none.
    Storage (*storage)(const Module *module, const Inst *inst);

    // The memory that a pointer or handle of unknown origin may stand for. With an identity of 0, any of its kind.
    Storage (*stray_storage)(const Inst *value);

    uint32_t (*does)(const Module *module, const Inst *inst);
    Access (*access)(Module *module, const Interface *interface, const Inst *inst);
    Gradient (*gradient)(const Module *module, const Inst *inst);
    const char *(*spelling)(Module *module, const Inst *inst); // of its operation, for people
    const char *(*source)(Module *module, const Inst *file);   // the text of an OpString's file, or NULL
    bool analysed_by_dxc;                                      // DXC's own rules apply to the code as it stands
} Queries;

// DOES_LANEWISE, if that holds for one of the opcodes that the formats share.
static inline uint32_t shared_op_does(uint32_t op) {
    const bool divides = op == OpUDiv || op == OpSDiv || op == OpUMod || op == OpSRem || op == OpSMod;
    return op_has(op, TRAIT_LANEWISE) || divides || op == OpBitcast ? DOES_LANEWISE : 0;
}

#endif
