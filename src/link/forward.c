// Lets a stage use constants in place of inputs that never vary, and one input in place of several equal ones.
//
//     a = p; b = p; c = 1;       ->      f(a, b, c)   =>   f(a, a, 1)
#include "link/link.h"
#include "opt/fold_rules.h"

// What one store puts in one lane.
typedef struct Write {
    Inst *value, *vertex;
    uint32_t lane; // of `value`, if that is a vector
    uint32_t run;
} Write;

// A live lane of an input, whose output has no other writes than these.
typedef struct Known {
    Home place;
    VECTOR(Write) writes;
} Known;

typedef struct Forwarder {
    Stage *writer, *reader;
    VECTOR(Known) staying; // lanes that later ones may repeat
    bool strict_float;
} Forwarder;

static Write write_of(Module *module, const VaryingUse *store, uint32_t lane) {
    Inst *value = ir_ref(store->inst, 1);
    Lane source = {.scalar = value};
    if (value->type->op == OpTypeVector)
        source = trace_lane(module, value, lane);
    else if (value->op == OpCompositeExtract && value->literal_count && ir_ref(value, 0)->type->op == OpTypeVector)
        source = trace_lane(module, ir_ref(value, 0), ir_literal(value, 0));
    const bool as_scalar = !source.vector || (source.scalar && is_constant(source.scalar));
    return (Write){as_scalar ? source.scalar : source.vector, store->vertex ? ir_resolve(store->vertex) : NULL,
                   as_scalar ? 0 : source.index, store->run};
}

// False if some store cannot be told apart by lanes.
static bool find_writes(Module *module, Known *known) {
    const Leaf *output = known->place.leaf->partner;
    const Varying *varying = output->varying;
    if (!varying_is_plain(varying)) return false;
    for (uint32_t i = 0; i < varying->accesses.count; i++) {
        const VaryingUse *access = &varying->accesses.items[i];
        if (access->inst->op != OpStore) continue;
        if (!access_is_to_leaf(access)) return false;
        if (&varying->leaves[access->leaf] != output) continue;
        if (access->lane != ALL_LANES && access->lane != known->place.lane) continue;
        const Write write = write_of(module, access, known->place.lane);
        if (write.value && write.value->op != OpUndef) VECTOR_PUSH(module->scratch, known->writes, write);
    }
    return true;
}

// An output is undefined where it is not written, so it may as well be the constant there too.
static Inst *constant_of(const Forwarder *forwarder, const Known *known) {
    const Leaf *input = known->place.leaf;
    Inst *scalar = type_scalar(input->type);
    const bool interpolated = forwarder->reader->model == ExecutionModelFragment && scalar->op == OpTypeFloat &&
                              !(input->qualifiers & (QUALIFIER_FLAT | QUALIFIER_PER_VERTEX));
    if (input->qualifiers & QUALIFIER_SAMPLE) return NULL;    // reading it makes the stage run for each sample
    if (interpolated && forwarder->strict_float) return NULL; // interpolating a constant may round
    uint64_t bits = 0;
    for (uint32_t i = 0; i < known->writes.count; i++)
        if (known->writes.items[i].value != known->writes.items[0].value ||
            !constant_bits(known->writes.items[i].value, &bits))
            return NULL;
    return constant_scalar(forwarder->reader->module, scalar, bits);
}

static uint32_t vertex_count(const Leaf *leaf) {
    return leaf->varying->vertices ? type_member_count(leaf->varying->vertices) + 1 : 0;
}

static bool is_duplicate(const Known *a, const Known *b) {
    const Leaf *first = a->place.leaf, *second = b->place.leaf;
    if (a->writes.count != b->writes.count || first->qualifiers != second->qualifiers ||
        first->partner->qualifiers != second->partner->qualifiers || vertex_count(first) != vertex_count(second) ||
        type_scalar(first->type) != type_scalar(second->type))
        return false;
    for (uint32_t i = 0; i < a->writes.count; i++) {
        const Write x = a->writes.items[i], y = b->writes.items[i];
        if (x.value != y.value || x.lane != y.lane || x.vertex != y.vertex || x.run != y.run) return false;
    }
    return true;
}

static Home find_home(const Forwarder *forwarder, const Known *known) {
    Inst *constant = constant_of(forwarder, known);
    if (constant) return (Home){.constant = constant};
    for (uint32_t i = 0; i < forwarder->staying.count; i++)
        if (is_duplicate(&forwarder->staying.items[i], known)) return forwarder->staying.items[i].place;
    return known->place;
}

// Which move it takes to give an input its homes; 0 for none.
static uint32_t move_for(const Leaf *input) {
    bool stays = true, whole = true;
    const Home *first = NULL;
    for (uint32_t lane = 0; lane < leaf_lanes(input); lane++) {
        const Home *home = &input->homes[lane];
        if (!(input->live >> lane & 1)) continue;
        if (!first) first = home;
        stays &= home->leaf == input && home->lane == lane;
        whole &= home->leaf == first->leaf && (!home->leaf || (home->lane == lane && home->leaf->type == input->type));
    }
    return stays ? 0 : whole ? MOVE_WHOLE : MOVE_LANES;
}

static uint32_t forward_leaf(Forwarder *forwarder, Leaf *input, uint32_t allowed) {
    Module *module = forwarder->reader->module;
    const bool can_move = varying_is_plain(input->varying) && type_is_computable(module, input->type);
    Known lanes[LEAF_LANES] = {0};
    for (uint32_t lane = 0; lane < leaf_lanes(input); lane++) {
        if (input->live >> lane & 1) lanes[lane].place = (Home){.leaf = input, .lane = lane};
        if (lanes[lane].place.leaf && !find_writes(forwarder->writer->module, &lanes[lane])) return 0;
    }
    const uint32_t earlier = forwarder->staying.count;
    for (uint32_t lane = 0; lane < leaf_lanes(input); lane++) {
        const Home place = lanes[lane].place;
        const Home home = input->homes[lane] = place.leaf && can_move ? find_home(forwarder, &lanes[lane]) : place;
        if (home.leaf == input && home.lane == lane) VECTOR_PUSH(module->scratch, forwarder->staying, lanes[lane]);
    }
    const uint32_t move = move_for(input) & allowed;
    input->moved = move != 0;
    if (move) return move;
    forwarder->staying.count = earlier;
    for (uint32_t lane = 0; lane < leaf_lanes(input); lane++)
        if (lanes[lane].place.leaf) VECTOR_PUSH(module->scratch, forwarder->staying, lanes[lane]);
    return 0;
}

uint32_t forward_varyings(Stage *writer, Stage *reader, uint32_t allowed, bool strict_float) {
    Module *module = reader->module;
    const ArenaMark scratch = arena_mark(module->scratch);
    Forwarder forwarder = {.writer = writer, .reader = reader, .strict_float = strict_float};
    side_find_accesses(&writer->outputs);
    side_find_accesses(&reader->inputs);
    uint32_t made = 0;
    for (uint32_t lanes = LEAF_LANES; lanes; lanes--) // a narrow input may be part of a wide one
        for (uint32_t i = 0; i < reader->inputs.leaves.count; i++) {
            Leaf *input = reader->inputs.leaves.items[i];
            if (input->live && leaf_lanes(input) == lanes) made |= forward_leaf(&forwarder, input, allowed);
        }
    for (uint32_t i = 0; i < reader->inputs.leaves.count; i++)
        if (reader->inputs.leaves.items[i]->moved) varying_redirect(module, reader->inputs.leaves.items[i]->varying);
    arena_release(module->scratch, scratch);
    return made;
}
