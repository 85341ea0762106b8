#include "base/arena.h"

#include "base/context.h"

struct Chunk {
    Chunk *next;
    size_t size; // with this header
};

// A chunk adds an eighth to what the context holds, so that little of that is unused.
enum { SMALLEST_CHUNK = 1 << 14, LARGEST_CHUNK = 1 << 19, GROWTH_DIVISOR = 8 };

// Takes a spare chunk that holds `size`, and leaves the outsize ones for outsize requests if it can.
static Chunk *take_spare(hone_context *context, size_t size) {
    Chunk **best = NULL;
    for (Chunk **link = &context->spare_chunks; *link; link = &(*link)->next) {
        if ((*link)->size < size || (best && (*best)->size <= (*link)->size)) continue;
        best = link;
        if ((*link)->size <= LARGEST_CHUNK) break;
    }
    if (!best) return NULL;
    Chunk *chunk = *best;
    *best = chunk->next;
    return chunk;
}

static void free_spares(hone_context *context, size_t keep_bytes) {
    while (context->held_bytes > keep_bytes && context->spare_chunks) {
        Chunk *chunk = context->spare_chunks;
        context->spare_chunks = chunk->next;
        context->held_bytes -= chunk->size;
        ARENA_UNPOISON(chunk, chunk->size);
        context->allocator.release(context->allocator.user, chunk, chunk->size);
    }
}

static Chunk *allocate_chunk(hone_context *context, size_t needed) {
    size_t size = context->held_bytes / GROWTH_DIVISOR;
    size = size < SMALLEST_CHUNK ? SMALLEST_CHUNK : size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    if (size < needed) size = needed + SMALLEST_CHUNK; // so that a table which grows with each function fits again
    // The spares are all too small, so they pay for this one as far as they go.
    const size_t limit = context->limits.memory_bytes;
    const size_t level = context->held_bytes < limit ? context->held_bytes : limit;
    free_spares(context, level > size ? level - size : 0);
    if (size > limit || context->held_bytes > limit - size)
        context_fail(context, HONE_ERROR_LIMIT, "the work needs more memory than the limit of %zu bytes", limit);
    Chunk *chunk = context->allocator.allocate(context->allocator.user, size);
    if (!chunk) context_fail(context, HONE_ERROR_MEMORY, "out of memory");
    context->held_bytes += size;
    chunk->size = size;
    ARENA_POISON(chunk + 1, size - sizeof(Chunk));
    return chunk;
}

char *arena_add_chunk(Arena *arena, size_t size) {
    Chunk *chunk = take_spare(arena->context, size + sizeof(Chunk));
    if (!chunk) chunk = allocate_chunk(arena->context, size + sizeof(Chunk));
    chunk->next = arena->used;
    arena->used = chunk;
    char *memory = (char *)(chunk + 1);
    if (chunk->size - sizeof(Chunk) - size > (uintptr_t)arena->end - (uintptr_t)arena->cursor) {
        arena->cursor = memory + size;
        arena->end = (char *)chunk + chunk->size;
    }
    return memory;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

void arena_drop_chunks(Arena *arena, const Chunk *newest_kept) {
    while (arena->used != newest_kept) {
        Chunk *chunk = arena->used;
        arena->used = chunk->next;
        chunk->next = arena->context->spare_chunks;
        arena->context->spare_chunks = chunk;
        ARENA_POISON(chunk + 1, chunk->size - sizeof(Chunk));
    }
}

void arena_reset(Arena *arena, size_t keep_bytes) {
    arena_release(arena, (ArenaMark){0});
    free_spares(arena->context, keep_bytes);
}
