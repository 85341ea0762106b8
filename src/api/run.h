// What the calls that take hone_options share.
#ifndef HONE_API_RUN_H
#define HONE_API_RUN_H

#include "opt/options.h"

// context_run, under the limits that `options` set.
hone_status run_with_options(hone_context *context, const hone_options *options,
                             void (*work)(hone_context *context, void *request), void *request);

// Returns `options` if they run all the engines of -O, and else a copy in `arena` that ends by doing so.
const hone_options *options_with_engines(Arena *arena, const hone_options *options);

// For a module that has been through `options`, and has changed since.
static inline uint32_t engines_to_repeat(const hone_options *options) {
    return ENGINES_ALL | (options->engines & ENGINE_FOR_SIZE);
}

#endif
