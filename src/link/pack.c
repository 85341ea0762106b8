// Moves varyings into the fewest locations, by their decorations alone: first fit, largest first.
//
//     location 0: vec3 a;  location 4: float b;    =>    location 0: vec3 a;  location 0, component 3: float b;
#include "link/link.h"

typedef struct Shelf {
    const Leaf *first; // what lies here; NULL when the location is free
    uint32_t used;     // slots
} Shelf;

// Variables may share a location only if they have one scalar type and are interpolated alike.
static bool can_share(const Leaf *a, const Leaf *b) {
    return type_scalar(a->type) == type_scalar(b->type) && a->qualifiers == b->qualifiers &&
           a->partner->qualifiers == b->partner->qualifiers;
}

static bool places_members(const Module *module, const Varying *varying) {
    return decoration_find(module, varying->type, ANY_MEMBER, DecorationLocation) ||
           !decoration_find(module, varying->variable, NO_MEMBER, DecorationLocation);
}

static bool can_move(const Stage *writer, const Stage *reader, const Varying *output) {
    const Varying *input = varying_twin(output);
    return input && !output->captured && !places_members(writer->module, output) &&
           !places_members(reader->module, input);
}

// Anything but a small scalar or vector takes whole locations.
static uint32_t slots_of(const Varying *output) {
    const Leaf *first = output->leaves, *last = first + output->leaf_count - 1;
    const bool is_small = output->type == first->type && varying_twin(output)->type == first->partner->type &&
                          leaf_slots(first) <= SLOTS_PER_LOCATION;
    return is_small ? leaf_slots(first) : (leaf_end_location(last) - leaf_location(first)) * SLOTS_PER_LOCATION;
}

static void reserve(Shelf *shelves, const Leaf *leaf) {
    for (uint32_t location = leaf_location(leaf); location < leaf_end_location(leaf); location++)
        shelves[location] = (Shelf){leaf, SLOTS_PER_LOCATION};
}

// Returns the slot that it found below location `end`, or UINT32_MAX.
static uint32_t shelve(Shelf *shelves, uint32_t end, const Leaf *leaf, uint32_t slots) {
    const uint32_t span = (slots + SLOTS_PER_LOCATION - 1) / SLOTS_PER_LOCATION;
    for (uint32_t location = 0, free = 0; location < end; location++) {
        Shelf *shelf = &shelves[location];
        if (shelf->first && shelf->used + slots <= SLOTS_PER_LOCATION && can_share(shelf->first, leaf)) {
            shelf->used += slots;
            return location * SLOTS_PER_LOCATION + shelf->used - slots;
        }
        free = shelf->first ? 0 : free + 1;
        if (free < span) continue;
        for (uint32_t i = 0; i < span; i++) shelves[location - i] = (Shelf){leaf, slots};
        return (location + 1 - span) * SLOTS_PER_LOCATION;
    }
    return UINT32_MAX;
}

void pack_varyings(Stage *writer, Stage *reader) {
    const Side *outputs = &writer->outputs, *inputs = &reader->inputs;
    Shelf *shelves = ARENA_ZEROED(writer->module->scratch, Shelf, MAX_LOCATIONS);
    uint32_t *sizes = ARENA_ZEROED(writer->module->scratch, uint32_t, outputs->varyings.count);
    uint32_t *slots = ARENA_ZEROED(writer->module->scratch, uint32_t, outputs->varyings.count);
    uint32_t end = 0, largest = 0;
    for (uint32_t i = 0; i < inputs->leaves.count; i++)
        if (!inputs->leaves.items[i]->partner) reserve(shelves, inputs->leaves.items[i]);
    for (uint32_t i = 0; i < outputs->varyings.count; i++) {
        const Varying *output = outputs->varyings.items[i];
        if (can_move(writer, reader, output)) sizes[i] = slots_of(output);
        if (sizes[i] > largest) largest = sizes[i];
        for (const Leaf *leaf = output->leaves; leaf < output->leaves + output->leaf_count; leaf++) {
            if (leaf_end_location(leaf) > end) end = leaf_end_location(leaf);
            if (!sizes[i]) reserve(shelves, leaf);
        }
    }
    for (uint32_t size = largest; size; size--)
        for (uint32_t i = 0; i < outputs->varyings.count; i++) {
            if (sizes[i] != size) continue;
            slots[i] = shelve(shelves, end, outputs->varyings.items[i]->leaves, size);
            if (slots[i] == UINT32_MAX) return; // the stages came packed more tightly than this
        }
    // Arrays that came sharing locations take whole ones here.
    uint32_t taken = 0;
    for (uint32_t i = 0; i < end; i++)
        taken += shelves[i].first && ir_literal(shelves[i].first->varying->variable, 0) == StorageClassOutput;
    if (taken > side_measure(outputs).locations) return;
    for (uint32_t i = 0; i < outputs->varyings.count; i++) {
        if (!sizes[i]) continue;
        varying_place(writer->module, outputs->varyings.items[i]->variable, slots[i]);
        varying_place(reader->module, varying_twin(outputs->varyings.items[i])->variable, slots[i]);
    }
}
