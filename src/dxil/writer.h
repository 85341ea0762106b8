// What the parts of the bitcode writer share.
//
// Types and values are numbered before anything is written, and by the code that writes them: it runs once with
// `numbering` set, when asking for a number assigns one and no record comes out.
#ifndef HONE_DXIL_WRITER_H
#define HONE_DXIL_WRITER_H

#include "analysis/digraph.h"
#include "dxil/module.h"

typedef struct Writer {
    BitWriter bits;
    Module *module;
    DxilModule *dxil;
    bool numbering;
    Numbers operands;                    // of the record that is being built
    uint32_t module_mark, function_mark; // on what has a number, which is in the low half of its note
    InstVector types;
    DxilScope *scope;       // that takes new constants
    uint32_t next_value;    // the next number to assign
    uint32_t current_value; // the number that operands count back from
    InstVector described;   // the function's values that are metadata
    Lists entering;         // of an edited function, by Block.index: where each edge into a block is from
} Writer;

static inline void put(Writer *writer, uint64_t operand) {
    VECTOR_PUSH(writer->module->scratch, writer->operands, operand);
}

// Writes the operands that were put since the last record.
void emit(Writer *writer, const BitBlock *block, uint32_t code);

uint32_t type_number(Writer *writer, Inst *type);
uint32_t value_number(Writer *writer, Inst *value);
void put_typed_value(Writer *writer, Inst *value);

static inline bool is_numbered(const Writer *writer, const Inst *inst) {
    return inst->mark == writer->module_mark || inst->mark == writer->function_mark;
}

static inline void set_number(Inst *inst, uint32_t mark, uint32_t number) {
    inst->mark = mark;
    inst->note.number = number;
}

// Numbers a scope's constants from `next_value` on, dropping those that have a number already.
void number_constants(Writer *writer, DxilScope *scope);
void write_constants(Writer *writer, const BitBlock *outer, const DxilScope *scope);
void write_symbols(Writer *writer, const BitBlock *outer, const DxilScope *scope);
void write_use_lists(Writer *writer, const BitBlock *outer, const DxilScope *scope);

// Opens a block, with the abbreviations that the input gave it if it is directly inside the module.
BitBlock begin_block(Writer *writer, const BitBlock *outer, uint32_t id);
void end_block(Writer *writer, const BitBlock *block);

// Undoes what the reader did to give a function the IR's shape.
void restore_function(Module *module, Function *function);
void write_function(Writer *writer, const BitBlock *outer, Function *function);

// LLVM's form of an operation that may be an instruction or a constant expression.
typedef enum OperationKind { OPERATION_OTHER, OPERATION_BINARY, OPERATION_CAST, OPERATION_COMPARE } OperationKind;
OperationKind operation_kind(const Inst *inst, uint32_t *code);

static inline bool op_is_address(uint32_t op) {
    return op_is_access_chain(op) || op == OpPtrAccessChain || op == OpInBoundsPtrAccessChain;
}

static inline bool op_is_in_bounds(uint32_t op) {
    return op == OpInBoundsAccessChain || op == OpInBoundsPtrAccessChain;
}

// The constant for an index that the reader made a literal, or dropped.
static inline Inst *index_constant(Module *module, const Inst *inst, uint32_t index) {
    return constant_scalar(module, type_int(module, inst->flags & FLAG_WIDE_INDEX ? 64 : 32, false), index);
}

Inst *shuffle_mask(Module *module, const Inst *shuffle);

static inline bool is_element_access(const Inst *inst) {
    if (inst->op == OpVectorExtractDynamic || inst->op == OpVectorInsertDynamic) return true;
    return (inst->op == OpCompositeExtract || inst->op == OpCompositeInsert) &&
           ir_ref(inst, inst->ref_count - 1U)->type->op == OpTypeVector;
}

// The operands of extractelement, which has no `element`, or of insertelement.
typedef struct ElementAccess {
    Inst *vector, *element, *index;
} ElementAccess;

ElementAccess element_access(Module *module, const Inst *inst);

#endif
