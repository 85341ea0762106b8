// A context owns all memory, so any error can leave by one jump to the API boundary.
#ifndef HONE_BASE_CONTEXT_H
#define HONE_BASE_CONTEXT_H

#include "base/arena.h"

#include <setjmp.h>

enum { MESSAGE_SIZE = 1024 };

struct hone_context {
    Arena arena;   // modules and results: lasts until the next call
    Arena scratch; // a pass marks it on entry and releases it on exit
    hone_allocator allocator;
    hone_limits limits;
    Chunk *spare_chunks; // that either arena has released
    size_t held_bytes;
    hone_status status;
    jmp_buf on_failure;
    char message[MESSAGE_SIZE];
};

// Returns `allocator`, or one that uses malloc for NULL.
hone_allocator allocator_or_default(const hone_allocator *allocator);

// The body of every API call: frees what the last call returned, runs `work` and catches context_fail.
hone_status context_run(hone_context *context, void (*work)(hone_context *context, void *request), void *request);

// The same, for a call that adds to what the last one returned.
hone_status context_resume(hone_context *context, void (*work)(hone_context *context, void *request), void *request);

// Ends the running call with `status` and a message.
PRINTF_LIKE(3, 4) _Noreturn void context_fail(hone_context *context, hone_status status, const char *format, ...);

#endif
