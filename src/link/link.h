// Linking: what its parts share. A varying is seen as its leaves, the scalars and vectors that it holds, and each leaf
// as up to four lanes.
#ifndef HONE_LINK_LINK_H
#define HONE_LINK_LINK_H

#include "passes/common.h"

enum { LEAF_LANES = 4, SLOTS_PER_LOCATION = 4, MAX_LOCATIONS = 256, MAX_STAGES = 5 };

#define ALL_LANES UINT32_MAX

// Decorations that a leaf takes from its variable and from the members that hold it.
enum {
    QUALIFIER_FLAT = 1 << 0,
    QUALIFIER_NO_PERSPECTIVE = 1 << 1,
    QUALIFIER_CENTROID = 1 << 2,
    QUALIFIER_SAMPLE = 1 << 3,
    QUALIFIER_PATCH = 1 << 4,
    QUALIFIER_PER_PRIMITIVE = 1 << 5,
    QUALIFIER_PER_VERTEX = 1 << 6,
    QUALIFIER_EXPLICIT = 1 << 7,
    QUALIFIER_RELAXED = 1 << 8,
    QUALIFIER_INVARIANT = 1 << 9,
};

typedef struct Leaf Leaf;
typedef struct Varying Varying;

// Where a lane is to be found from now on: in a leaf, as a constant, or with neither nowhere.
typedef struct Home {
    Leaf *leaf;
    uint32_t lane;
    Inst *constant;
} Home;

struct Leaf {
    Varying *varying;
    Inst *type;
    Leaf *partner;      // the leaf at the same place in the neighbouring stage, or NULL
    const char *member; // the name of the innermost member that holds it, or NULL
    uint32_t slot;      // four times its location, plus its component
    uint32_t qualifiers;
    uint32_t live; // a bit for each lane that the reading stage needs
    bool moved;    // `homes` waits for varying_redirect
    Home homes[LEAF_LANES];
};

// A pointer into a varying, or a load or store through one.
typedef struct VaryingUse {
    Inst *inst;
    Varying *varying;
    Inst *type;   // of what it points at
    Inst *vertex; // the outer index, once it is given
    uint32_t leaf, lane;
    uint32_t run; // equal for stores that run together, with no branch, call, barrier or emitted vertex between them
} VaryingUse;

struct Varying {
    Inst *variable;
    Inst *vertices; // its type, if that is an array with an element for each vertex or primitive; or NULL
    Inst *type;     // of one such element, or else of the whole
    Leaf *leaves;
    uint32_t leaf_count;
    bool captured; // by transform feedback
    bool removed;
    // What side_find_accesses found.
    VECTOR(VaryingUse) accesses;
    bool read;
    bool indexed; // at run time, so that the leaf and lane of its accesses mean nothing
    bool escapes; // it has an initialiser, or a use that is not in `accesses`
};

// The inputs or the outputs of a stage, without the built-ins.
typedef struct Side {
    struct Stage *stage;
    VECTOR(Varying *) varyings;
    VECTOR(Leaf *) leaves;
} Side;

typedef struct Stage {
    Module *module;
    const char *name;
    size_t position; // among the caller's modules
    uint32_t model;
    Side inputs, outputs; // empty at the two ends of the pipeline
} Stage;

// The changes to an interface that can cost instructions.
enum {
    MOVE_WHOLE = 1 << 0,   // read a constant or another input in place of a whole leaf
    MOVE_LANES = 1 << 1,   // the same for some of its lanes
    MOVE_RESHAPE = 1 << 2, // split a varying, and drop its dead lanes
    MOVE_SWIZZLE = 1 << 3, // the same where the writer needs new code for that
    MOVES_ALL = (1 << 4) - 1,
};

static inline uint32_t leaf_lanes(const Leaf *leaf) { return type_lanes(leaf->type); }
static inline uint32_t leaf_all_lanes(const Leaf *leaf) { return (1U << leaf_lanes(leaf)) - 1; }
static inline uint32_t leaf_slots(const Leaf *leaf) {
    return leaf_lanes(leaf) * (type_width(type_scalar(leaf->type)) > 32 ? 2 : 1);
}

static inline uint32_t leaf_location(const Leaf *leaf) { return leaf->slot / SLOTS_PER_LOCATION; }
static inline uint32_t leaf_end_location(const Leaf *leaf) {
    return (leaf->slot + leaf_slots(leaf) + SLOTS_PER_LOCATION - 1) / SLOTS_PER_LOCATION;
}

static inline uint32_t leaves_in(const Inst *type) { return type->extent.leaves ? type->extent.leaves : 1; }

// Returns the member of a struct, array or matrix that holds leaf `*index`, and makes that an index into the member.
static inline uint32_t member_with_leaf(const Inst *type, uint32_t *index) {
    uint32_t member = 0;
    while (member + 1 < type_member_count(type) && *index >= leaves_in(type_member(type, member)))
        *index -= leaves_in(type_member(type, member++));
    return member;
}

static inline bool access_is_to_leaf(const VaryingUse *access) {
    return !type_is_aggregate(access->type) && access->type->op != OpTypeMatrix;
}

static inline bool varying_is_plain(const Varying *varying) { return !varying->indexed && !varying->escapes; }

// Must the stage write this output whatever the next one needs?
static inline bool output_is_kept(const Varying *output) { return output->captured || output->read || output->escapes; }

// ---- varyings.c ----

// Lists the varyings of one storage class.
Side side_create(Stage *stage, uint32_t storage_class);

// Gives each input leaf and the output that feeds it their partners. Fails if one that is live has none.
void sides_match(const Side *outputs, const Side *inputs);

// The input whose leaves are the partners of those of `output`, one for one; NULL if there is none.
Varying *varying_twin(const Varying *output);

hone_varyings side_measure(const Side *side);

// Adds a variable like that of `model` that holds just one leaf of `lanes` lanes, and returns the leaf.
Leaf *varying_add(Stage *stage, const Leaf *model, uint32_t lanes);

void varying_remove(Stage *stage, Varying *varying);

// Sets the Location and Component of a variable.
void varying_place(Module *module, Inst *variable, uint32_t slot);

// ---- accesses.c ----

void side_find_accesses(const Side *side);

// Makes the loads and stores of a plain varying follow the homes of its moved leaves.
void varying_redirect(Module *module, Varying *varying);

// ---- The steps, each for one pair of neighbours. ----

// Sets `live` in each input leaf, from what the stage does and from the live lanes of its outputs.
void find_live_inputs(Stage *stage, bool all_outputs);

// Returns which of the `allowed` moves it made.
uint32_t forward_varyings(Stage *writer, Stage *reader, uint32_t allowed, bool strict_float);

// Returns whether the writer has lost any code.
bool trim_varyings(Stage *writer, Stage *reader);

// Returns which of the `allowed` moves it made.
uint32_t reshape_varyings(Stage *writer, Stage *reader, uint32_t allowed, bool for_packing);

void pack_varyings(Stage *writer, Stage *reader);

// ---- unused.c ----

typedef struct Sighting {
    hone_unused what;
    uint32_t order;
    bool used_before, used_after;
} Sighting;

typedef VECTOR(Sighting) Sightings;

// Notes the attributes and descriptors that a stage declares and uses, before linking or after.
void sight_resources(Sightings *sightings, const Stage *stage, bool linked);
void report_unused(Arena *arena, Sightings sightings, hone_link_result *result);

#endif
