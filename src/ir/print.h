#ifndef HONE_IR_PRINT_H
#define HONE_IR_PRINT_H

#include "ir/ir.h"

// Prints a module for people, into its arena. `spell` names the opcodes from OP_DIALECT_FIRST on, and may be NULL.
Text ir_print(Module *module, const char *(*spell)(uint32_t op));

// Appends a space and `string` in quotes. Control characters are escaped, so that a name cannot forge a line or drive a
// terminal.
void print_quoted(Arena *arena, Text *text, const char *string);

#endif
