#include "api/run.h"

hone_status run_with_options(hone_context *context, const hone_options *options,
                             void (*work)(hone_context *context, void *request), void *request) {
    const uint32_t id_bound = context->limits.id_bound;
    if (options->max_id_bound) context->limits.id_bound = options->max_id_bound;
    const hone_status status = context_run(context, work, request);
    context->limits.id_bound = id_bound;
    return status;
}

const hone_options *options_with_engines(Arena *arena, const hone_options *options) {
    if ((options->engines & ENGINES_ALL) == ENGINES_ALL) return options;
    hone_options *more = arena_copy(arena, options, sizeof(*options));
    more->steps = ARENA_ARRAY(arena, Step, options->step_count + 1);
    for (uint32_t i = 0; i < options->step_count; i++) more->steps[i] = options->steps[i];
    more->steps[more->step_count++] = (Step){.engines = ENGINES_ALL};
    more->engines |= ENGINES_ALL;
    return more;
}
