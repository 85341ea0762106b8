/* An interpreter for the SPIR-V of random programs. It runs all lanes together with maximal reconvergence, follows
 * undefined values, and stops at undefined behaviour. It shares no code with hone. */
#ifndef RANDOM_MACHINE_H
#define RANDOM_MACHINE_H

#include "program.h"

enum { BINDINGS = 4, BUFFER_WORDS = 512, LOCATIONS = 32 };

typedef struct Cell {
    uint64_t bits; /* zero above the scalar's width; a pointer is an index into the machine's cells */
    bool defined;
} Cell;

/* All that a program can change. */
typedef struct World {
    Cell buffers[BINDINGS][BUFFER_WORDS];
    Cell positions[LANES][4], colours[LANES][4];
    uint32_t volatile_accesses[LANES];
    bool killed[LANES];
} World;

uint32_t initial_word(uint64_t seed, uint32_t binding, uint32_t index);

/* Returns NULL, or what went wrong. `spec` holds SPEC_CONSTANTS values. */
const char *run_program(const Program *program, uint64_t seed, const uint32_t *spec, World *world);

/* Returns NULL, or the first difference. */
const char *compare_worlds(const World *before, const World *after);

/* ---- Between the interpreter's files ---- */

_Noreturn void trap(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One component of an operation that works on each by itself. A GLSL.std.450 instruction is EXTENDED + its number. */
enum { EXTENDED = 1 << 16 };
Cell operate(uint32_t op, uint32_t width, uint32_t operand_width, const Cell *operands, uint32_t count);

#endif
