// What every JSON format needs besides jansson.
#ifndef HONE_CLI_JSON_H
#define HONE_CLI_JSON_H

#include "text.h"

#include <jansson.h>

// A JSON string of any bytes: those that are not UTF-8 become U+FFFD. Use it for paths and for names from a shader.
json_t *json_text(const char *bytes);

// Both write `value` indented, and release it. print_json ends with a newline.
void text_add_json(Text *text, json_t *value);
void print_json(json_t *value);

// The same, on one line.
void text_add_json_line(Text *text, json_t *value);

#endif
