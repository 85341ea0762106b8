// libhone through its public header.
#include "optimiser.h"

#include <hone.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    hone_context *context;
    hone_options *options;
} Session;

static void close_session(void *opaque) {
    Session *session = opaque;
    hone_context_destroy(session->context);
    hone_options_destroy(session->options);
    free(session);
}

static void *open_session(Flags flags) {
    Session *session = malloc(sizeof *session);
    if (!session) return NULL;
    *session = (Session){hone_context_create(NULL), hone_options_create(NULL)};
    bool ready = session->context && session->options;
    for (size_t i = 0; i < flags.count && ready; i++) {
        ready = hone_options_add(session->options, flags.items[i]) == HONE_OK;
        if (!ready) fprintf(stderr, "hone: %s\n", hone_options_message(session->options));
    }
    if (ready) return session;
    close_session(session);
    return NULL;
}

static bool run(void *opaque, Words input, Words *output) {
    Session *session = opaque;
    hone_bytes bytes;
    if (hone_optimize(session->context, input.words, input.count * sizeof *input.words, session->options, &bytes)) {
        fprintf(stderr, "hone: %s\n", hone_context_message(session->context));
        return false;
    }
    *output = (Words){bytes.data, bytes.size / sizeof *output->words};
    return true;
}

const Optimiser hone_optimiser = {"hone", open_session, NULL, run, close_session};
