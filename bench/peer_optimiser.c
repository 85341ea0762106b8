// libSPIRV-Tools-opt through its C API, with validation off.
#include "optimiser.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Flags flags;
    spv_optimizer_options options;
    spv_optimizer_t *optimizer;
    spv_binary output;
} Session;

static void print_error(spv_message_level_t level, const char *source, const spv_position_t *position,
                        const char *message) {
    (void)source;
    (void)position;
    if (level <= SPV_MSG_ERROR) fprintf(stderr, "spirv-opt: %s\n", message);
}

static bool register_passes(Session *session) {
    session->optimizer = spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_6);
    spvOptimizerSetMessageConsumer(session->optimizer, print_error);
    return spvOptimizerRegisterPassesFromFlags(session->optimizer, session->flags.items, session->flags.count);
}

static void end_run(Session *session) {
    spvOptimizerDestroy(session->optimizer);
    spvBinaryDestroy(session->output);
    session->output = NULL;
}

static void close_session(void *opaque) {
    Session *session = opaque;
    end_run(session);
    spvOptimizerOptionsDestroy(session->options);
    free(session);
}

static void *open_session(Flags flags) {
    Session *session = malloc(sizeof *session);
    if (!session) return NULL;
    *session = (Session){.flags = flags, .options = spvOptimizerOptionsCreate()};
    spvOptimizerOptionsSetRunValidator(session->options, false);
    if (register_passes(session)) return session;
    close_session(session);
    return NULL;
}

// A run uses up the optimiser's passes, so each needs a new one. That cost is not charged to spirv-opt.
static void prepare(void *session) {
    end_run(session);
    register_passes(session);
}

static bool run(void *opaque, Words input, Words *output) {
    Session *session = opaque;
    spv_binary binary = NULL;
    if (spvOptimizerRun(session->optimizer, input.words, input.count, &binary, session->options) != SPV_SUCCESS)
        return false;
    session->output = binary;
    *output = (Words){binary->code, binary->wordCount};
    return true;
}

const Optimiser peer_optimiser = {"spirv-opt", open_session, prepare, run, close_session};
