// The one interface through which the benchmark drives both specialisers.
#ifndef BENCH_SPECIALIZER_H
#define BENCH_SPECIALIZER_H

#include "optimiser.h"

enum { MAX_VALUES = 256 };

// For constants of 32 bits.
typedef struct {
    uint32_t ids[MAX_VALUES], words[MAX_VALUES];
    uint32_t count;
} Values;

typedef struct {
    const char *name;
    // Returns NULL, having printed why, if the module is refused. The input outlives the session.
    void *(*prepare)(Words input);
    // Untimed: puts the values in the form that `run` takes. They outlive the runs.
    void (*choose)(void *session, const Values *values);
    // The output lives until the next call on the session.
    bool (*run)(void *session, Words *output);
    void (*close)(void *session);
} Specializer;

extern const Specializer hone_specializer;
extern const Specializer peer_specializer;

#endif
