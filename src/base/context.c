#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// What a context keeps between calls, so that one huge module does not pin its memory for good.
#define KEPT_BYTES ((size_t)128 << 20)

#define SPELL(number) #number
#define SPELL_VERSION(major, minor, patch) SPELL(major) "." SPELL(minor) "." SPELL(patch)

const char *hone_version(void) { return SPELL_VERSION(HONE_VERSION_MAJOR, HONE_VERSION_MINOR, HONE_VERSION_PATCH); }

static void *allocate_with_malloc(void *user, size_t size) {
    (void)user;
    return malloc(size);
}

static void release_with_free(void *user, void *memory, size_t size) {
    (void)user;
    (void)size;
    free(memory);
}

hone_allocator allocator_or_default(const hone_allocator *allocator) {
    return allocator ? *allocator : (hone_allocator){allocate_with_malloc, release_with_free, NULL};
}

hone_context *hone_context_create(const hone_allocator *allocator) {
    const hone_allocator chosen = allocator_or_default(allocator);
    hone_context *context = chosen.allocate(chosen.user, sizeof(*context));
    if (!context) return NULL;
    *context = (hone_context){
        .arena = {.context = context},
        .scratch = {.context = context},
        .allocator = chosen,
        .limits = {.input_bytes = (size_t)256 << 20,
                   .memory_bytes = (size_t)2000 << 20,
                   .id_bound = 4194303,
                   .nesting = 1023,
                   .instructions = 2000000},
    };
    return context;
}

void hone_context_destroy(hone_context *context) {
    if (!context) return;
    arena_reset(&context->arena, 0);
    arena_reset(&context->scratch, 0);
    context->allocator.release(context->allocator.user, context, sizeof(*context));
}

hone_limits *hone_context_limits(hone_context *context) { return &context->limits; }

const char *hone_context_message(const hone_context *context) { return context->message; }

hone_status context_run(hone_context *context, void (*work)(hone_context *context, void *request), void *request) {
    const size_t kept = context->held_bytes > context->limits.memory_bytes / 2 ? 0 : KEPT_BYTES;
    arena_reset(&context->arena, kept);
    arena_reset(&context->scratch, kept);
    return context_resume(context, work, request);
}

hone_status context_resume(hone_context *context, void (*work)(hone_context *context, void *request), void *request) {
    context->status = HONE_OK;
    context->message[0] = '\0';
    if (!setjmp(context->on_failure)) work(context, request);
    return context->status;
}

void context_fail(hone_context *context, hone_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->message, sizeof(context->message), format, arguments);
    va_end(arguments);
    context->status = status;
    longjmp(context->on_failure, 1);
}
