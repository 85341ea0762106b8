/* What both DXIL targets do with an input. Beyond not crashing, all that hone writes must be read again, and a stored
 * state that it has replaced must pass its check. */
#ifndef HONE_FUZZ_DXIL_H
#define HONE_FUZZ_DXIL_H

#include <hone.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void expect(bool holds, const hone_context *context, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s: %s\n", what, hone_context_message(context));
    abort();
}

static bool succeeds(const hone_context *context, hone_status status) {
    expect(status != HONE_ERROR_INTERNAL, context, "an internal error");
    return status == HONE_OK;
}

static void analyse(hone_context *context, const uint8_t *data, size_t size) {
    const hone_deps *deps = NULL;
    succeeds(context, hone_dump(context, data, size, &(hone_bytes){0}));
    succeeds(context, hone_lint(context, data, size, HONE_CHECK_WAVE_GRADIENT | HONE_CHECK_DIVERGENT_GRADIENT,
                                &(hone_findings){0}));
    succeeds(context, hone_cfg_compute(context, data, size, &(hone_cfg){0}));
    succeeds(context, hone_deps_check(context, data, size, NULL, &(hone_state_check){0}));
    if (succeeds(context, hone_deps_compute(context, data, size, HONE_POLICY_SOUND, 1, &deps)) &&
        deps->entry_point_count && deps->entry_points->input_count && deps->entry_points->output_count)
        hone_deps_why(context, deps, 0, 0, 0, &(hone_chain){0});
}

static void exercise_dxil(const uint8_t *data, size_t size) {
    static hone_context *context, *second;
    static hone_options *copy, *legalize;
    if (!context) {
        context = hone_context_create(NULL);
        second = hone_context_create(NULL);
        copy = hone_options_create(NULL);
        legalize = hone_options_create(NULL);
        hone_options_add(legalize, "--legalize-interpolation");
        hone_context_limits(context)->memory_bytes = 200 << 20;
        hone_context_limits(context)->instructions = 50000;
    }
    hone_bytes output, again;
    if (!succeeds(context, hone_optimize(context, data, size, copy, &output))) return;
    expect(hone_optimize(second, output.data, output.size, copy, &again) == HONE_OK, second, "a copy is unreadable");
    if (succeeds(context, hone_optimize(context, data, size, legalize, &output)))
        expect(hone_optimize(second, output.data, output.size, copy, &again) == HONE_OK, second,
               "a legal module is unreadable");
    const hone_policy policy = HONE_POLICY_SOUND;
    hone_state_check check;
    if (succeeds(context, hone_deps_update(context, data, size, policy, &output)))
        expect(hone_deps_check(second, output.data, output.size, &policy, &check) == HONE_OK && !check.difference_count,
               second, "an updated state fails its check");
    analyse(context, data, size);
}

#endif
