// Opcodes, and what passes may assume about each. The IR uses SPIR-V's numbers, gives each GLSL.std.450 instruction an
// opcode of its own (OpGlslSin), and adds a few private ones.
#ifndef HONE_IR_OPS_H
#define HONE_IR_OPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ir/enums.inc"

enum {
    OpReplaced = OP_GRAMMAR_END, // forwards to its replacement; ir_ref never returns one
    OpPlaceholder,               // used before its definition; only while reading
    OpDebugDeclare,              // refs: source variable, pointer, expression, indexes
    OpDebugValue,                // refs: source variable, value, expression, indexes
    OpPureExtInst,               // an OpExtInst that only computes its result
    OP_DIALECT_FIRST,            // from here on a dialect numbers the instructions that SPIR-V has no match for
    OP_END = OP_DIALECT_FIRST + 128
};

// Each trait is a licence, so an opcode that the table lacks is taken to have every effect.
enum {
    TRAIT_NO_WRITE = 1 << 0,     // changes no memory, and makes no other invocation's writes visible
    TRAIT_REMOVABLE = 1 << 1,    // may go when its result is unused
    TRAIT_NUMBERED = 1 << 2,     // equal operands give an equal result
    TRAIT_SPECULATABLE = 1 << 3, // cheap, and defined for every operand
    TRAIT_LANEWISE = 1 << 4,     // lane i of the result needs only lane i of each vector operand
    TRAIT_COMMUTATIVE = 1 << 5,  // has two operands, which may swap
    TRAIT_GRADIENT = 1 << 6,     // takes derivatives across the quad
    TRAIT_SUBGROUP = 1 << 7,     // talks to other invocations of the subgroup
    TRAIT_TERMINATOR = 1 << 8,
    TRAIT_CONSTANT = 1 << 9, // its value is known now: not a specialisation constant, nor undefined
    TRAIT_ATOMIC = 1 << 10,
    TRAIT_DEBUG = 1 << 11, // describes the code, and keeps none of it alive
};

extern const uint16_t op_traits[OP_END];

// Is any of `traits` set?
static inline bool op_has(uint32_t op, uint32_t traits) { return (op_traits[op] & traits) != 0; }

static inline bool op_is_glsl(uint32_t op) { return op > OP_GLSL_BASE && op < OP_GRAMMAR_END; }

static inline bool op_is_access_chain(uint32_t op) { return op == OpAccessChain || op == OpInBoundsAccessChain; }

// The grammar's names, without a prefix; NULL for a value that it lacks.
const char *op_spelling(uint32_t value);
const char *built_in_spelling(uint32_t value);
const char *capability_spelling(uint32_t value);
const char *decoration_spelling(uint32_t value);
const char *execution_model_spelling(uint32_t value);
const char *storage_class_spelling(uint32_t value);

#endif
