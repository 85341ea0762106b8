// Which words of an instruction are ids. After its type and result, an instruction has some leading ids and then a tail
// that a string of letters describes:
//
//   i, l   one id, one literal          I, L   ids, or literals, to the end       s   a string
//   0-9    a mask, whose bits each bring operands                                 W   switch cases
//   X      an extended instruction's number, and its operands                     O   an opcode, and its operands
#ifndef HONE_SPIRV_GRAMMAR_H
#define HONE_SPIRV_GRAMMAR_H

#include "ir/ir.h"

enum { SHAPE_KNOWN = 1, SHAPE_TYPE = 2, SHAPE_RESULT = 4, SHAPE_DECLARES_TYPE = 8 };
enum { ALL_IDS = 255 };

typedef struct OpShape {
    uint16_t tail;    // offset in shape_letters
    uint8_t leading;  // or ALL_IDS
    uint8_t required; // operand words that cannot be left out
    uint8_t traits;
} OpShape;

extern const OpShape op_shapes[OP_END];
extern const char shape_letters[];

static inline bool op_declares_type(uint32_t op) { return (op_shapes[op].traits & SHAPE_DECLARES_TYPE) != 0; }

// Are the first `count` words of a tail plain literals, which need no walk?
static inline bool tail_is_literal(OpShape shape, uint32_t count) {
    const char *letters = shape_letters + shape.tail;
    return letters[0] == 'L' || (letters[0] == 'l' && (count == 1 || (count == 2 && letters[1] == 'l')));
}

// Walks a tail. The reader and the writer share it, so they cannot disagree.
typedef struct Tail {
    const char *letter;
    const char *required_end; // the operands that a mask brought end here
    Module *module;
    const Inst *inst; // with its leading refs in place
    char expansion[128];
} Tail;

static inline void tail_start(Tail *tail, Module *module, const Inst *inst) {
    tail->letter = shape_letters + op_shapes[inst->op].tail;
    tail->required_end = NULL;
    tail->module = module;
    tail->inst = inst;
}

static inline bool tail_wants_id(const Tail *tail) { return *tail->letter == 'i' || *tail->letter == 'I'; }

// Steps past a literal that decides what follows it. Fails on a value that the grammar lacks, or a word too many.
void tail_expand(Tail *tail, uint32_t word);

static inline void tail_take_id(Tail *tail) { tail->letter += *tail->letter == 'i'; }

static inline void tail_take_literal(Tail *tail, uint32_t word) {
    const char letter = *tail->letter;
    if (letter == 'l' || letter == 's')
        tail->letter += letter == 'l' || word >> 24 == 0;
    else if (letter != 'L')
        tail_expand(tail, word);
}

ExtSet ext_set_of(const Module *module, const Inst *import);

static inline bool ext_set_is_debug(ExtSet set) {
    return set == EXT_SHADER_DEBUG || set == EXT_OPENCL_DEBUG || set == EXT_OLD_DEBUG;
}

static inline bool op_is_ext_inst(uint32_t op) { return op == OpExtInst || op == OpExtInstWithForwardRefsKHR; }

// Is it an instruction of one of the debug sets? Those share their numbers: see ExtDebugScope and its like.
static inline bool is_debug_record(const Module *module, const Inst *inst) {
    return op_is_ext_inst(inst->op) && ext_set_is_debug(ext_set_of(module, inst->refs[0]));
}

#endif
