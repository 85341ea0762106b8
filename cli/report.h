// Writing what the analyses say about a shader. Its names and source are untrusted, so they go through text_add_plain
// or text_add_dot.
#ifndef HONE_CLI_REPORT_H
#define HONE_CLI_REPORT_H

#include "batch.h"

// Adds a string with its control characters escaped, so that it can neither forge a line nor drive a terminal.
void text_add_plain(Text *text, const char *string);

// The same, for the inside of a quoted string of Graphviz's.
void text_add_dot(Text *text, const char *string);

// "FILE:LINE:COLUMN", or without line information "MODULE: in function 'main', at OpFMul %12".
void text_add_place(Text *text, const char *module_path, const hone_place *place);

// The source line, if there is one, with a caret under the column.
void text_add_quote(Text *text, const hone_place *place, bool colour);

// What a step does with the cause, as a clause.
const char *step_clause(hone_step_kind kind);

#endif
