// Which words of an instruction are ids. After its type and result, an instruction has some leading ids and then a tail
// that a string of letters describes:
//
//   i, l   one id, one literal          I, L   ids, or literals, to the end       s   a string
//   0-9    a mask, whose bits each bring operands                                 W   switch cases
//   X      an extended instruction's number, and its operands                     O   an opcode, and its operands
#ifndef HONE_SPIRV_GRAMMAR_H
#define HONE_SPIRV_GRAMMAR_H

#include "ir/ir.h"

enum {
    SHAPE_TYPE = 1,
    SHAPE_RESULT = 2,
    SHAPE_DECLARES_TYPE = 4,
    SHAPE_LITERAL_FIRST = 8, // one literal comes before the leading ids, and there is no tail
    SHAPE_WALKED = 16,       // operands may follow the plain ones
    SHAPE_TEXT = 32,         // its one operand is a string
};

#define NO_END UINT16_MAX

typedef struct OpShape {
    uint16_t tail;    // offset in shape_letters
    uint8_t head;     // words before the operands; 0 for an unknown opcode
    uint8_t required; // operands that cannot be left out
    uint16_t leading; // ids, or NO_END
    uint16_t plain;   // operands that need no walk: the leading ids and the literals next to them, or NO_END
    uint8_t traits;
} OpShape;

extern const OpShape op_shapes[OP_END];
extern const char shape_letters[];

#include "spirv/common_shapes.inc"

static inline bool op_declares_type(uint32_t op) { return (op_shapes[op].traits & SHAPE_DECLARES_TYPE) != 0; }

// Is any of its bytes 0? Those after that one should be too, but validators do not insist.
static inline bool ends_string(uint32_t word) { return ((word - 0x01010101U) & ~word & 0x80808080U) != 0; }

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

// Steps past as many of `count` literals as belong to one operand, and returns their number.
static inline uint32_t tail_take_literals(Tail *tail, const uint32_t *words, uint32_t count) {
    uint32_t taken = 1;
    switch (*tail->letter) {
    case 'L': return count;
    case 's':
        for (; !ends_string(words[taken - 1]); taken++)
            if (taken == count) return count;
        tail->letter++;
        return taken;
    case 'l': tail->letter++; return 1;
    default: tail_expand(tail, words[0]); return 1;
    }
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
