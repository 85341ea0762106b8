#include "json/json.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

// The length of the well-formed character at `bytes`, or 0. jansson is the judge.
static size_t character_length(const char *bytes) {
    for (size_t length = 1; length <= 4 && bytes[length - 1]; length++) {
        json_t *character = json_stringn(bytes, length);
        json_decref(character);
        if (character) return length;
    }
    return 0;
}

json_t *json_text(const char *bytes) {
    json_t *string = json_string(bytes);
    if (string) return string;
    Text repaired = {0};
    while (*bytes) {
        const size_t length = character_length(bytes);
        text_add_bytes(&repaired, length ? bytes : REPLACEMENT_CHARACTER, length ? length : 3);
        bytes += length ? length : 1;
    }
    string = must_have(json_string(repaired.data));
    text_free(&repaired);
    return string;
}

static int add_piece(const char *piece, size_t size, void *text) {
    text_add_bytes(text, piece, size);
    return 0;
}

static void add_dump(Text *text, json_t *value, size_t format) {
    if (json_dump_callback(must_have(value), add_piece, text, format) != 0) must_have(NULL);
    json_decref(value);
}

void text_add_json(Text *text, json_t *value) { add_dump(text, value, JSON_INDENT(2) | JSON_REAL_PRECISION(6)); }

void text_add_json_line(Text *text, json_t *value) { add_dump(text, value, JSON_ENCODE_ANY); }

void print_json(json_t *value) {
    Text text = {0};
    text_add_json(&text, value);
    text_add(&text, "\n");
    text_print(&text, stdout);
    text_free(&text);
}
