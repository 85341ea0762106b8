// What the parts of the bitcode reader share.
#ifndef HONE_DXIL_READER_H
#define HONE_DXIL_READER_H

#include "dxil/module.h"

// A function's own metadata: a value, by number, such as a debug intrinsic describes; or a node.
typedef struct LocalMetadata {
    Inst *type; // NULL for a node
    uint32_t value;
    uint32_t node; // its index among the module's plus one, or 0 until it is there
} LocalMetadata;

typedef struct Reader {
    BitReader bits;
    uint32_t taken;   // operands of the current record
    uint64_t version; // of the bitcode: 0, unless the module says otherwise
    Module *module;
    DxilModule *dxil;
    Arena *scratch;
    Inst *i32;
    InstVector values; // by number
    uint32_t awaited;  // from `values.count` up to here, each slot is NULL or a placeholder for a value used early
    uint32_t shared_metadata; // how many nodes the module itself has

    // Of the function that is being read.
    Function *function;
    uint64_t function_end;
    uint32_t placeholders; // not yet defined
    bool used_early;
    uint32_t expression_mark; // on a constant expression: its note is the instruction that stands for it
    VECTOR(LocalMetadata) local_metadata;
    InstVector phis, stack;
} Reader;

#define READER_FAIL(reader, ...) bits_fail(&(reader)->bits, __VA_ARGS__)

// Refuses well-formed bitcode that has something which no shader has.
_Noreturn void reader_refuse(const Reader *reader, const char *what, uint64_t number);

// ---- The operands of the current record ----

static inline bool reader_next(Reader *reader, BitBlock *block) {
    reader->taken = 0;
    return bits_next_record(&reader->bits, block);
}

static inline uint32_t operands_left(const Reader *reader) { return reader->bits.record.count - reader->taken; }

static inline uint64_t take(Reader *reader) {
    if (UNLIKELY(!operands_left(reader))) READER_FAIL(reader, "a record has too few operands");
    return reader->bits.record.operands[reader->taken++];
}

static inline Inst *take_type(Reader *reader) {
    const uint64_t id = take(reader);
    if (UNLIKELY(id >= reader->dxil->types.count)) READER_FAIL(reader, "a type is used before it is defined");
    return reader->dxil->types.items[id];
}

// The rest of the record as a string, with a NUL after it.
char *take_string(Reader *reader, Arena *arena);

// A copy of the current record that lasts as long as the module.
Record keep_record(Reader *reader);

// ---- Values ----

// A value that is defined already.
Inst *value_at(Reader *reader, uint64_t id);

// A value of the current function, which may be defined later if `type` is given.
Inst *value_in_code(Reader *reader, uint32_t id, Inst *type);

static inline void define_value(Reader *reader, Inst *value) {
    VECTOR_RESERVE(reader->scratch, reader->values, 1);
    Inst **slot = &reader->values.items[reader->values.count++];
    if (UNLIKELY(reader->values.count <= reader->awaited && *slot)) {
        if ((*slot)->type != value->type) READER_FAIL(reader, "a value is used as one of another type");
        ir_forward(*slot, value);
        reader->placeholders--;
    }
    *slot = value;
}

// The index in DxilModule.metadata of what the current function calls `id`.
uint32_t metadata_in_module(Reader *reader, uint64_t id);

// Can a value have this type?
static inline bool type_holds_values(const Inst *type) {
    return type->op != OpTypeVoid && type->op != OpTypeFunction && type->op != OpDxilTypeLabel &&
           type->op != OpDxilTypeMetadata;
}

// ---- Operations that are both instructions and constant expressions. Each takes the rest of the record ----

Inst *make_binary(Reader *reader, uint64_t code, Inst *left, Inst *right);
Inst *make_compare(Reader *reader, uint64_t predicate, Inst *left, Inst *right);
Inst *make_cast(Reader *reader, uint64_t code, Inst *value, Inst *type);
Inst *make_select(Reader *reader, Inst *condition, Inst *if_true, Inst *if_false);
Inst *make_element_access(Reader *reader, Inst *vector, Inst *element, Inst *index); // without `element`, an extraction
Inst *make_shuffle(Reader *reader, Inst *first, Inst *second, const Inst *mask);
Inst *make_address(Reader *reader, bool in_bounds, Refs operands);

// ---- Blocks ----

void read_types(Reader *reader, BitBlock *block);
void read_constants(Reader *reader, BitBlock *block, DxilScope *scope);
void read_metadata(Reader *reader, BitBlock *block);
void read_symbols(Reader *reader, BitBlock *block, DxilScope *scope);
void read_use_lists(Reader *reader, BitBlock *block, DxilScope *scope);
void read_function(Reader *reader, BitBlock *block, Function *function);

// Makes the instruction of the current record. A phi's blocks are labels until the function ends.
Inst *read_instruction(Reader *reader);

// Returns the index of the Location in the current record.
uint32_t read_location(Reader *reader);

Inst *label_at(Reader *reader, uint64_t index);

#endif
