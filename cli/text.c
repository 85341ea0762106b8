#include "text.h"

#include "command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void *must_have(void *memory) {
    if (memory) return memory;
    (void)fputs("hone: error: out of memory\n", stderr);
    exit(EXIT_ERROR);
}

void *allocate_array(size_t count, size_t item_size) { return must_have(calloc(count + 1, item_size)); }

void *grow_array(void *items, size_t count, size_t item_size) {
    const bool full = (count & (count - 1)) == 0; // capacities are powers of two
    return full ? must_have(realloc(items, (count ? 2 * count : 1) * item_size)) : items;
}

void text_reserve(Text *text, size_t more) {
    const size_t needed = text->size + more; // and one for the NUL
    if (text->data && needed < text->capacity) return;
    text->capacity = (needed > 2 * text->capacity ? needed : 2 * text->capacity) + 1;
    text->data = must_have(realloc(text->data, text->capacity));
}

void text_add_bytes(Text *text, const void *bytes, size_t size) {
    text_reserve(text, size);
    if (size) memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
}

void text_add(Text *text, const char *string) { text_add_bytes(text, string, strlen(string)); }

void text_format(Text *text, const char *format, ...) {
    for (size_t length = 2 * strlen(format);;) {
        text_reserve(text, length);
        const size_t room = text->capacity - text->size;
        va_list arguments;
        va_start(arguments, format);
        const int written = vsnprintf(text->data + text->size, room, format, arguments);
        va_end(arguments);
        length = written > 0 ? (size_t)written : 0;
        if (length < room) {
            text->size += length;
            return;
        }
    }
}

void text_print(const Text *text, FILE *stream) {
    if (text->size) (void)fwrite(text->data, 1, text->size, stream); // run_program checks the stream at the end
}

void text_free(Text *text) {
    free(text->data);
    *text = (Text){0};
}

char *string_list_add(StringList *list, const char *start, size_t length) {
    Text copy = {0};
    text_add_bytes(&copy, start, length);
    list->items = grow_array(list->items, list->count, sizeof(*list->items));
    return list->items[list->count++] = copy.data;
}

void string_list_free(StringList *list) {
    for (size_t i = 0; i < list->count; i++) free(list->items[i]);
    free(list->items);
    *list = (StringList){0};
}
