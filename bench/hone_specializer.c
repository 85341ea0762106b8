// libhone's specialiser through its public header.
#include "specializer.h"

#include <hone.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    hone_context *context;
    hone_prepared *prepared;
    hone_spec_entry entries[MAX_VALUES];
    hone_spec_info info;
} Session;

static void close_session(void *opaque) {
    Session *session = opaque;
    hone_prepared_destroy(session->prepared);
    hone_context_destroy(session->context);
    free(session);
}

static bool succeeded(const Session *session, hone_status status) {
    if (status != HONE_OK) (void)fprintf(stderr, "hone: %s\n", hone_context_message(session->context));
    return status == HONE_OK;
}

static void *prepare(Words input) {
    Session *session = calloc(1, sizeof(*session));
    if (!session) return NULL;
    session->context = hone_context_create(NULL);
    hone_options *options = hone_options_create(NULL);
    const bool ready = session->context && options && hone_options_add(options, "-O") == HONE_OK &&
                       succeeded(session, hone_prepare(session->context, input.words, input.count * sizeof(uint32_t),
                                                       options, &session->prepared));
    hone_options_destroy(options);
    if (ready) return session;
    close_session(session);
    return NULL;
}

static void choose(void *opaque, const Values *values) {
    Session *session = opaque;
    for (uint32_t i = 0; i < values->count; i++)
        session->entries[i] = (hone_spec_entry){values->ids[i], i * (uint32_t)sizeof(uint32_t), sizeof(uint32_t)};
    session->info = (hone_spec_info){values->count, session->entries, sizeof(values->words), values->words};
}

static bool run(void *opaque, Words *output) {
    const Session *session = opaque;
    hone_bytes bytes;
    if (!succeeded(session, hone_specialize(session->context, session->prepared, &session->info, &bytes))) return false;
    *output = (Words){bytes.data, bytes.size / sizeof(uint32_t)};
    return true;
}

const Specializer hone_specializer = {"hone", prepare, choose, run, close_session};
