// Growable arrays in an arena. A zeroed vector is empty. The macros evaluate `vector` more than once.
#ifndef HONE_BASE_VECTOR_H
#define HONE_BASE_VECTOR_H

#include "base/arena.h"

#define VECTOR(Type)                                                                                                   \
    struct {                                                                                                           \
        Type *items; /* NOLINT(bugprone-macro-parentheses) */                                                          \
        uint32_t count, capacity;                                                                                      \
    }

typedef VECTOR(uint32_t) WordVector;
typedef VECTOR(char) Text;

void *vector_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t extra, size_t item_size);

// Makes room for `extra` more items.
#define VECTOR_RESERVE(arena, vector, extra)                                                                           \
    (UNLIKELY((vector).capacity - (vector).count < (extra))                                                            \
         ? (void)((vector).items = vector_grow(arena, (vector).items, (vector).count, &(vector).capacity, extra,       \
                                               sizeof(*(vector).items)))                                               \
         : (void)0)

// Gives an empty vector its first room, for less than growing it costs.
#define VECTOR_START(arena, vector, room)                                                                              \
    ((vector).capacity = (room),                                                                                       \
     (void)((vector).items = arena_alloc(arena, arena_product((vector).capacity, sizeof(*(vector).items)))))

// The item must not read or change the vector.
#define VECTOR_PUSH(arena, vector, ...)                                                                                \
    (VECTOR_RESERVE(arena, vector, 1), (void)((vector).items[(vector).count++] = (__VA_ARGS__)))

// For runs that are mostly a word or two, where calling memcpy costs more than the copy.
static inline void copy_words(uint32_t *to, const uint32_t *from, size_t count) {
    if (count & 1) to[count - 1] = from[count - 1];
    for (size_t i = 1; i < count; i += 2) memcpy(to + i - 1, from + i - 1, 2 * sizeof(uint32_t));
}

#define VECTOR_POP(vector) ((vector).items[--(vector).count])
#define VECTOR_LAST(vector) ((vector).items[(vector).count - 1])

// Appends as printf does. A NUL follows the text, outside its count.
PRINTF_LIKE(3, 4) void text_append(Arena *arena, Text *text, const char *format, ...);

#endif
