/* Random programs whose every result is defined. */
#ifndef RANDOM_PROGRAM_H
#define RANDOM_PROGRAM_H

#include "module.h"

enum { LANES = 8, SPEC_CONSTANTS = 3 }; /* SpecId 0 is a bool, and the others are 32-bit unsigned integers */

/* Each program uses about half of these, so that what it does use meets more often. */
enum {
    WITH_NARROW = 1 << 0,
    WITH_WIDE = 1 << 1,
    WITH_FLOATS = 1 << 2,
    WITH_ANY_FLOATS = 1 << 3, /* without it floats stay so small and round that no legal rewrite changes them */
    WITH_AGGREGATES = 1 << 4,
    WITH_PHIS = 1 << 5,
    WITH_ODD_SHAPES = 1 << 6, /* valid control flow that front ends do not write */
    WITH_SWITCHES = 1 << 7,
    WITH_UNROLL = 1 << 8,
    WITH_SUBGROUPS = 1 << 9,
    WITH_SHARING = 1 << 10,  /* atomics, barriers and workgroup memory */
    WITH_GRAPHICS = 1 << 11, /* a vertex and a fragment shader in place of a compute shader */
    WITH_IMAGES = 1 << 12,
    WITH_SPEC_CONSTANTS = 1 << 13,
    WITH_LINES = 1 << 14,
    WITH_ALIASES = 1 << 15,   /* resources in local variables, which only --legalize-hlsl makes valid */
    WITH_CONSTANTS = 1 << 16, /* many of them, so that much folds */
    WITH_PRIVATES = 1 << 17,
    WITH_POINTERS = 1 << 18, /* variable pointers into a storage buffer */
};

typedef struct Plan {
    uint64_t seed;
    uint32_t without; /* features to leave out */
    Words cuts;       /* the parts to leave out or simplify, from Program.parts */
    bool shuffled;    /* the same program with other ids, and its declarations in another order */
} Plan;

typedef struct Program {
    Words stages[2];
    uint32_t stage_count, features;
    Words parts; /* what could be cut, outermost first */
} Program;

Program generate(Plan plan);

#endif
