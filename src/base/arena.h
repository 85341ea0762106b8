// Bump allocation. An allocation never returns NULL: it fails the context's call instead.
#ifndef HONE_BASE_ARENA_H
#define HONE_BASE_ARENA_H

#include "base/compiler.h"
#include "hone.h"

#include <stdbool.h>
#include <string.h>

// Without poisoned gaps an arena would hide every overrun from AddressSanitizer.
#ifdef HONE_POISON_ARENAS
#include <sanitizer/asan_interface.h>
#define ARENA_GAP 16
#define ARENA_POISON(memory, size) ASAN_POISON_MEMORY_REGION(memory, size)
#define ARENA_UNPOISON(memory, size) ASAN_UNPOISON_MEMORY_REGION(memory, size)
#else
#define ARENA_GAP 0
#define ARENA_POISON(memory, size) ((void)0)
#define ARENA_UNPOISON(memory, size) ((void)0)
#endif

typedef struct Chunk Chunk;

typedef struct Arena {
    char *cursor, *end;
    Chunk *used; // newest first
    hone_context *context;
} Arena;

typedef struct ArenaMark {
    char *cursor, *end;
    Chunk *used;
} ArenaMark;

// Returns the start of another chunk, of which `size` bytes are taken.
char *arena_add_chunk(Arena *arena, size_t size);

// Returns uninitialised memory, aligned to 8.
static inline void *arena_alloc(Arena *arena, size_t size) {
    const size_t padded = (size + ARENA_GAP + 7) & ~(size_t)7;
    char *memory = arena->cursor;
    if (UNLIKELY(padded >= (uintptr_t)arena->end - (uintptr_t)memory))
        memory = arena_add_chunk(arena, padded);
    else
        arena->cursor = memory + padded;
    ARENA_UNPOISON(memory, size);
    return memory;
}

// A product that overflows becomes a size that no limit allows.
static inline size_t arena_product(size_t count, size_t size) {
    return count > SIZE_MAX / 2 / size ? SIZE_MAX / 2 : count * size;
}

static inline void *arena_zeroed(Arena *arena, size_t size) { return memset(arena_alloc(arena, size), 0, size); }

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, arena_product(count, sizeof(Type))))
#define ARENA_ZEROED(arena, Type, count) ((Type *)arena_zeroed(arena, arena_product(count, sizeof(Type))))

void *arena_copy(Arena *arena, const void *data, size_t size);

static inline ArenaMark arena_mark(const Arena *arena) { return (ArenaMark){arena->cursor, arena->end, arena->used}; }

void arena_drop_chunks(Arena *arena, const Chunk *newest_kept);

// Frees all that was allocated since `mark`, including the growth of vectors made before it.
static inline void arena_release(Arena *arena, ArenaMark mark) {
    if (UNLIKELY(arena->used != mark.used)) arena_drop_chunks(arena, mark.used);
    arena->cursor = mark.cursor;
    arena->end = mark.end;
    ARENA_POISON(mark.cursor, (uintptr_t)mark.end - (uintptr_t)mark.cursor);
}

// Frees every allocation. The context then gives unused chunks back to its allocator until it holds `keep_bytes`.
void arena_reset(Arena *arena, size_t keep_bytes);

#endif
