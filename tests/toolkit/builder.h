/* Writes a SPIR-V module with one entry point, section by section. */
#ifndef TOOLKIT_BUILDER_H
#define TOOLKIT_BUILDER_H

#include "module.h"

typedef struct Builder {
    Words capabilities, extensions, imports, modes, strings, decorations, globals, code;
    Words interface;            /* the id and the storage class of each global variable */
    uint32_t last_id, scramble; /* ids are counted, and then the bits of `scramble` are flipped */
} Builder;

/* A list of words written in place. Their order of evaluation is not defined, so at most one may have an effect. */
#define LIST(...)                                                                                                      \
    ((Words){(uint32_t[]){__VA_ARGS__}, (uint32_t)(sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)), 0})

static inline uint32_t new_id(Builder *builder) { return ++builder->last_id ^ builder->scramble; }
static inline uint32_t id_bound(const Builder *builder) { return (builder->last_id | builder->scramble) + 1; }

void emit_list(Words *section, SpvOp op, Words operands);
#define EMIT(section, op, ...) emit_list(section, op, LIST(__VA_ARGS__))

/* Emits an instruction whose last operand is a string. */
void emit_text(Words *section, SpvOp op, Words operands, const char *text);

/* Emits an instruction with a new result id, which it returns. `type` is 0 for one that has no type. */
uint32_t define(Builder *builder, Words *section, SpvOp op, uint32_t type, Words operands);
#define COMPUTE(builder, op, type, ...) define(builder, &(builder)->code, op, type, LIST(__VA_ARGS__))

/* Returns the type or constant with these operands, and defines it if it is new. */
uint32_t intern(Builder *builder, SpvOp op, uint32_t type, Words operands);
#define TYPE(builder, op, ...) intern(builder, op, 0, LIST(__VA_ARGS__))

uint32_t uint_constant(Builder *builder, uint32_t value);

/* `initialiser` is 0 for none. */
uint32_t global_variable(Builder *builder, SpvStorageClass storage, uint32_t type, uint32_t initialiser);

/* A storage buffer in set 0 that holds one array of 32-bit words, and a pointer to the word with the given index. */
uint32_t word_buffer(Builder *builder, uint32_t binding);
uint32_t word_pointer(Builder *builder, uint32_t buffer, uint32_t index);

/* Opens a function that takes and returns nothing, and its first block; returns the function. */
uint32_t begin_main(Builder *builder);
void end_main(Builder *builder);

/* `minor` is the SPIR-V version: 3 for 1.3. */
Words finish_module(const Builder *builder, uint32_t minor, SpvExecutionModel model, uint32_t main);

#endif
