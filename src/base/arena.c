#include "base/arena.h"

#include "base/context.h"

struct Chunk {
    Chunk *next;
    size_t size; // with this header
};

enum { FIRST_CHUNK = 1 << 15, LARGEST_CHUNK = 1 << 19 };

// Takes the smallest spare chunk that holds `size`, so that large ones stay free for large requests.
static Chunk *take_spare(Arena *arena, size_t size) {
    Chunk **best = NULL;
    for (Chunk **link = &arena->spare; *link; link = &(*link)->next) {
        if ((*link)->size < size || (best && (*best)->size <= (*link)->size)) continue;
        best = link;
        if ((*link)->size <= LARGEST_CHUNK) break;
    }
    if (!best) return NULL;
    Chunk *chunk = *best;
    *best = chunk->next;
    return chunk;
}

static void free_spares(Arena *arena, size_t keep_bytes) {
    hone_context *context = arena->context;
    for (Chunk **link = &arena->spare; *link;) {
        Chunk *chunk = *link;
        if (chunk->size <= keep_bytes) {
            keep_bytes -= chunk->size;
            link = &chunk->next;
            continue;
        }
        *link = chunk->next;
        context->held_bytes -= chunk->size;
        ARENA_UNPOISON(chunk, chunk->size);
        context->allocator.release(context->allocator.user, chunk, chunk->size);
    }
}

static Chunk *allocate_chunk(Arena *arena, size_t needed) {
    hone_context *context = arena->context;
    free_spares(arena, 0); // all of them are too small
    size_t size = arena->used ? arena->used->size * 2 : FIRST_CHUNK;
    if (size > LARGEST_CHUNK) size = LARGEST_CHUNK;
    if (size < needed) size = needed;
    const size_t limit = context->limits.memory_bytes;
    if (size > limit || context->held_bytes > limit - size)
        context_fail(context, HONE_ERROR_LIMIT, "the work needs more memory than the limit of %zu bytes", limit);
    Chunk *chunk = context->allocator.allocate(context->allocator.user, size);
    if (!chunk) context_fail(context, HONE_ERROR_MEMORY, "out of memory");
    context->held_bytes += size;
    chunk->size = size;
    ARENA_POISON(chunk + 1, size - sizeof(Chunk));
    return chunk;
}

void arena_add_chunk(Arena *arena, size_t size) {
    const size_t needed = size + sizeof(Chunk) + 8;
    Chunk *chunk = take_spare(arena, needed);
    if (!chunk) chunk = allocate_chunk(arena, needed);
    chunk->next = arena->used;
    arena->used = chunk;
    arena->cursor = (char *)(chunk + 1);
    arena->room = chunk->size - sizeof(Chunk);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

void arena_release(Arena *arena, ArenaMark mark) {
    while (arena->used != mark.used) {
        Chunk *chunk = arena->used;
        arena->used = chunk->next;
        chunk->next = arena->spare;
        arena->spare = chunk;
        ARENA_POISON(chunk + 1, chunk->size - sizeof(Chunk));
    }
    arena->cursor = mark.cursor;
    arena->room = mark.room;
    ARENA_POISON(mark.cursor, mark.room);
}

void arena_reset(Arena *arena, size_t keep_bytes) {
    arena_release(arena, (ArenaMark){NULL, 0, NULL});
    free_spares(arena, keep_bytes);
}
