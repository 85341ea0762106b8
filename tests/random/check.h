/* Optimises a random program and looks for a fault in the result. */
#ifndef RANDOM_CHECK_H
#define RANDOM_CHECK_H

#include "machine.h"

typedef struct Trial {
    Plan plan;
    const char *flags; /* separated by spaces; NULL lets the seed choose */
    bool properties;   /* also check what must hold between runs of the optimiser */
    char **files;      /* the stages of a program to take in place of a generated one */
    uint32_t file_count;
} Trial;

typedef struct Outcome {
    Program before, after; /* `after` has no stages if hone gave none */
    const char *flags;
    const char *fault; /* NULL if there is none */
    World *world;      /* what `before` did */
} Outcome;

void prepare_checks(void);

/* Everything in the outcome lasts until pool_release. */
Outcome check(Trial trial);

char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

#endif
