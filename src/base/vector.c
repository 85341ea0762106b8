#include "base/vector.h"

#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

void *vector_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t extra, size_t item_size) {
    if (extra > UINT32_MAX / 2 || count + extra > UINT32_MAX / 2)
        context_fail(arena->context, HONE_ERROR_LIMIT, "a table would pass 2^31 entries");
    size_t wanted = count < 4 ? 8 : (size_t)count * 2;
    if (wanted < count + extra) wanted = count + extra;
    const uint64_t size = (uint64_t)wanted * item_size; // of two 32-bit numbers
    void *grown = arena_alloc(arena, size > SIZE_MAX / 2 ? SIZE_MAX / 2 : (size_t)size);
    if (count) memcpy(grown, items, count * item_size);
    *capacity = (uint32_t)wanted;
    return grown;
}

void text_append(Arena *arena, Text *text, const char *format, ...) {
    for (size_t needed = 1;;) {
        VECTOR_RESERVE(arena, *text, needed);
        const size_t room = text->capacity - text->count;
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(text->items + text->count, room, format, arguments) + 1;
        va_end(arguments);
        if (needed == 0) context_fail(arena->context, HONE_ERROR_LIMIT, "a text is too long to print");
        if (needed > room) continue;
        text->count += (uint32_t)needed - 1;
        return;
    }
}
