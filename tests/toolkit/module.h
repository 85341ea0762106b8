/* An index over the words of a valid SPIR-V module. It shares nothing with hone's reader, so that it can judge it. */
#ifndef TOOLKIT_MODULE_H
#define TOOLKIT_MODULE_H

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

#include "util.h"

#define NONE UINT32_MAX

typedef struct Module {
    Words words;
    uint32_t bound;
    uint32_t **definitions; /* by id */
    Words *decorations;     /* by id: where its OpDecorate and OpMemberDecorate instructions start */
    uint32_t *entry_point;  /* the first */
} Module;

static inline SpvOp opcode(const uint32_t *instruction) { return (SpvOp)(instruction[0] & SpvOpCodeMask); }
static inline uint32_t length(const uint32_t *instruction) { return instruction[0] >> SpvWordCountShift; }

#define EACH_INSTRUCTION(name, module)                                                                                 \
    for (uint32_t * (name) = (module)->words.at + 5; (name) < (module)->words.at + (module)->words.count;              \
         (name) += length(name))

/* Returns false unless the words are a whole module with an entry point. */
bool module_index(Module *module, Words words);

/* The words of a file; none if it cannot be read. */
Words read_words(const char *path);
void write_words(const char *path, Words words);

/* Which word of an instruction is the id that it defines: 0 (none), 1, or 2 when word 1 is the type. */
uint32_t result_position(SpvOp op);

/* The operands of a decoration on an id (`member` is NONE) or on a struct's member; NULL if there is none. */
uint32_t *find_decoration(const Module *module, uint32_t id, uint32_t member, SpvDecoration decoration);
uint32_t decoration_or(const Module *module, uint32_t id, uint32_t member, SpvDecoration decoration, uint32_t fallback);

/* The type that a variable or another pointer points to. */
uint32_t pointee_type(const Module *module, uint32_t pointer);

/* Returns `module` with more instructions before its first one that has the opcode `before`. */
Words module_insert(const Module *module, SpvOp before, Words more);

#endif
