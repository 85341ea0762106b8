// The one interface through which the benchmark drives the optimisers, so that all are measured by the same code.
#ifndef BENCH_OPTIMISER_H
#define BENCH_OPTIMISER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint32_t *words;
    size_t count;
} Words;

typedef struct {
    const char **items;
    size_t count;
} Flags;

typedef struct {
    const char *name;
    // Makes a session. The flags outlive it. Returns NULL, having printed why, if a flag is refused.
    void *(*open)(Flags flags);
    // Untimed work before each run but the first; NULL if there is none.
    void (*prepare)(void *session);
    // The timed part: words in, words out. The output lives until the next call on the session.
    bool (*run)(void *session, Words input, Words *output);
    void (*close)(void *session);
} Optimiser;

extern const Optimiser hone_optimiser;
extern const Optimiser peer_optimiser;
extern const Optimiser re_spirv_optimiser; // only in a build WITH_RE_SPIRV

#endif
