#include "report.h"

#include <string.h>

// The length of the well-formed UTF-8 character at `bytes`, unless it is a control character; otherwise 0.
static size_t printable_length(const unsigned char *bytes) {
    if (bytes[0] < 0x80) return bytes[0] >= ' ' && bytes[0] != 0x7F;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || (bytes[0] == 0xC2 && bytes[1] < 0xA0)) return 0;
    const size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80) return 0;
    return length;
}

typedef enum Setting { IN_TEXT, IN_QUOTE, IN_DOT } Setting;

static void add_escaped(Text *text, const char *string, Setting setting) {
    while (*string) {
        size_t run = 0;
        while (string[run] > '&' && string[run] < 0x7F && string[run] != '\\') run++;
        text_add_bytes(text, string, run);
        string += run;
        if (!*string) return;
        const size_t length = printable_length((const unsigned char *)string);
        if (setting == IN_DOT && *string == '&')
            text_add(text, "&amp;");
        else if (setting == IN_DOT && (*string == '"' || *string == '\\'))
            text_format(text, "\\%c", *string);
        else if (length || (setting == IN_QUOTE && *string == '\t'))
            text_add_bytes(text, string, length ? length : 1);
        else
            text_format(text, setting == IN_DOT ? "\\\\x%02x" : "\\x%02x", (unsigned char)*string);
        string += length ? length : 1;
    }
}

void text_add_plain(Text *text, const char *string) { add_escaped(text, string, IN_TEXT); }

void text_add_dot(Text *text, const char *string) { add_escaped(text, string, IN_DOT); }

void text_add_place(Text *text, const char *module_path, const hone_place *place) {
    text_add_plain(text, place->file ? place->file : module_path);
    if (place->file) {
        text_format(text, ":%u:%u", place->line, place->column);
        return;
    }
    text_add(text, ": in function '");
    text_add_plain(text, place->function);
    text_add(text, "', at ");
    text_add_plain(text, place->operation);
    text_format(text, place->id ? " %%%u" : " in block %%%u", place->id ? place->id : place->block);
}

void text_add_quote(Text *text, const hone_place *place, bool colour) {
    enum { LONGEST_QUOTE = 400 }; // a generated shader may be one line
    if (!place->source || !memchr(place->source, '\0', LONGEST_QUOTE)) return;
    text_format(text, "%5u | ", place->line);
    add_escaped(text, place->source, IN_QUOTE);
    text_add(text, "\n");
    if (!place->column || place->column > strlen(place->source)) return;
    text_add(text, "      | ");
    for (const char *c = place->source; c < place->source + place->column - 1; c++)
        if ((*c & 0xC0) != 0x80) text_add(text, *c == '\t' ? "\t" : " ");
    text_add(text, colour ? "\x1b[1;32m^\x1b[0m\n" : "^\n");
}

const char *step_clause(hone_step_kind kind) {
    static const char *const clauses[] = {[HONE_STEP_VALUE] = "it flows into this value",
                                          [HONE_STEP_CHOICE] = "it reaches this choice of values",
                                          [HONE_STEP_BRANCH] = "it decides this branch",
                                          [HONE_STEP_WRITE] = "it reaches this write",
                                          [HONE_STEP_READ] = "it reaches this read",
                                          [HONE_STEP_DISCARD] = "it decides this discard",
                                          [HONE_STEP_EMIT] = "it decides whether this vertex is emitted"};
    return clauses[kind];
}
