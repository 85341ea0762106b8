// Growable text, and the command's memory: it exits with a message when there is none left.
#ifndef HONE_CLI_TEXT_H
#define HONE_CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#if defined(__MINGW32__)
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(__MINGW_PRINTF_FORMAT, format_index, first_index)))
#elif defined(__GNUC__)
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#else
#define PRINTF_LIKE(format_index, first_index)
#endif

// Returns `memory`, unless it is NULL.
void *must_have(void *memory);

// Returns zeroed memory for `count` items, to be given to free.
void *allocate_array(size_t count, size_t item_size);

// Makes room for one more item in an array that has only ever grown through this function.
void *grow_array(void *items, size_t count, size_t item_size);

// Starts as {0}. Once anything is added, a NUL that `size` does not count ends it.
typedef struct Text {
    char *data;
    size_t size, capacity;
} Text;

void text_reserve(Text *text, size_t more);
void text_add_bytes(Text *text, const void *bytes, size_t size);
void text_add(Text *text, const char *string);
PRINTF_LIKE(2, 3) void text_format(Text *text, const char *format, ...);
void text_print(const Text *text, FILE *stream);
void text_free(Text *text);

// Owns its strings. Starts as {0}.
typedef struct StringList {
    char **items;
    size_t count;
} StringList;

char *string_list_add(StringList *list, const char *start, size_t length); // returns the copy
void string_list_free(StringList *list);

#endif
