/* The interpreter's state while it runs one stage. */
#ifndef RANDOM_STATE_H
#define RANDOM_STATE_H

#include "machine.h"

typedef uint32_t Lanes; /* a mask */

typedef struct Slot {
    uint32_t size, width;   /* of a type or a value: how many cells, and the bits of the first */
    uint32_t first, stride; /* of a value: its cells for lane 0, and the step to the next lane's */
    Lanes waiting;          /* of a block: the lanes that have arrived while it was `held` */
    bool held;
} Slot;

typedef struct Machine {
    Module module;
    Slot *slots; /* by id */
    Cell *cells; /* the buffers, and then variables and values */
    uint32_t cell_count, steps, came_from[LANES];
    Lanes alive;
    World *world;
} Machine;

extern Machine m;

static inline const uint32_t *definition(uint32_t id) { return m.module.definitions[id]; }
static inline uint32_t type_of(uint32_t id) { return definition(id)[1]; }
static inline Cell *value(uint32_t id, uint32_t lane) {
    return m.cells + m.slots[id].first + lane * m.slots[id].stride;
}

#define EACH_LANE(lane, lanes)                                                                                         \
    for (uint32_t lane = 0; (lane) < LANES; (lane)++)                                                                  \
        if ((lanes) >> (lane)&1)

uint32_t part_count(uint32_t type); /* 0 for a scalar */
uint32_t part_of(uint32_t type, uint32_t index);
uint64_t defined_bits(uint32_t id, uint32_t lane, const char *role);
void copy_value(Cell *to, uint32_t id, uint32_t lane);

/* Runs an instruction that is no call, phi or terminator. `in` are the words after its result, if it has one. */
void execute(SpvOp op, uint32_t result, const uint32_t *in, uint32_t count, Lanes lanes);

#endif
