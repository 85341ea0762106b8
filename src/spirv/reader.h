// What the parts of the SPIR-V reader share.
#ifndef HONE_SPIRV_READER_H
#define HONE_SPIRV_READER_H

#include "ir/annotations.h"
#include "ir/types.h"
#include "spirv/grammar.h"

// Where a definition may be used without a check, as a number that must be at least Reader.reach. Each block has one of
// its own, higher than those of the blocks before.
#define REACH_FIRST_BLOCK 0x80000000U
#define REACH_ANYWHERE (UINT32_MAX - 1) // a global; a parameter or variable, while its function is being read
#define REACH_TYPE UINT32_MAX

typedef struct IdEntry {
    Inst *inst; // its definition, a placeholder, or NULL
    union {
        uint32_t last_annotation; // until it is defined: where the ring of its annotations ends, or 0
        uint32_t reach;
    };
    uint16_t flags; // that its annotations give
} IdEntry;

typedef struct SparseId {
    IdEntry *entry;
    uint32_t id;
} SparseId;

typedef struct Reader {
    Module *module;
    const uint32_t *start, *end;
    const uint32_t *at; // the instruction being read

    // Ids past what the module's size can explain are hashed, so that a huge bound costs nothing.
    IdEntry *ids;
    SparseId *sparse;
    uint32_t dense_count, sparse_count, sparse_mask, bound;
    uint32_t undefined; // placeholders that are still waiting

    uint32_t reach, entry_reach; // of the current block, and of its function's first
    Function *function;
    Block *block;
    Inst *last_variable;
    Location place;    // the current line and scope
    uint32_t location; // its index, made when an instruction first needs it
    bool place_changed;

    bool suspect;             // the last instruction decoded has a ref that needs a check later
    InstVector local_checks;  // such instructions of the current function
    InstVector module_checks; // those that wait for the end of the module
    WordVector literals;      // of the instruction being decoded
} Reader;

PRINTF_LIKE(2, 3) _Noreturn void reader_fail(const Reader *reader, const char *format, ...);

// For an instruction whose length does not suit its opcode, or what is left of the module.
_Noreturn void reader_fail_length(const Reader *reader);

// The number of words in the instruction at the cursor, which needs at least `least`.
static ALWAYS_INLINE uint32_t reader_word_count(const Reader *reader, uint32_t least) {
    const uint32_t count = reader->at[0] >> 16;
    if (UNLIKELY(count < least || (uintptr_t)reader->at + count * sizeof(uint32_t) > (uintptr_t)reader->end))
        reader_fail_length(reader);
    return count;
}

// ---- read_ids.c ----

IdEntry *reader_sparse_entry(Reader *reader, uint32_t id);

static inline IdEntry *reader_entry(Reader *reader, uint32_t id) {
    return UNLIKELY(!id || id >= reader->dense_count) ? reader_sparse_entry(reader, id) : &reader->ids[id];
}

// The definition of an id, or a placeholder for it.
Inst *reader_find(Reader *reader, uint32_t id);

// The same for an operand, which it makes suspect unless that is known to be available.
Inst *reader_find_operand(Reader *reader, uint32_t id);

Inst *reader_find_type(Reader *reader, uint32_t id);
void reader_resolve_placeholder(Reader *reader, const IdEntry *entry, Inst *inst);
uint32_t reader_undefined_id(const Reader *reader); // there must be one

// Makes the id of `inst`, just defined, mean an equal instruction that the module already has.
static inline void reader_alias(Reader *reader, Inst *inst, Inst *earlier) {
    if (earlier == inst) return;
    reader_entry(reader, inst->id)->inst = earlier;
    ir_forward(inst, earlier);
}

// ---- The sections. Each call leaves the cursor after what it has read. ----

static inline bool op_is_annotation(uint32_t op) {
    return op == OpName || op == OpMemberName || (op >= OpDecorate && op <= OpGroupMemberDecorate) ||
           op == OpDecorateId || op == OpDecorateString || op == OpMemberDecorateString || op == OpMemberDecorateIdEXT;
}

void read_annotations(Reader *reader);  // as many as follow each other
void read_declarations(Reader *reader); // the rest of the module
void read_whole_function(Reader *reader);

// The list that instructions of this kind are kept in; NULL for a declaration or code.
InstVector *module_section(Module *module, uint32_t op);

void check_variable(const Reader *reader, const Inst *variable);

// ---- read_debug.c ----

void read_line(Reader *reader, const Inst *inst);
Inst *read_debug_record(Reader *reader, Inst *inst); // returns what belongs in the block, or NULL

static ALWAYS_INLINE uint32_t reader_location(Reader *reader) {
    if (UNLIKELY(reader->place_changed)) {
        const bool known = reader->place.file || reader->place.scope;
        reader->location = known ? location_add(reader->module, reader->place) : 0;
        reader->place_changed = false;
    }
    return reader->location;
}

// ---- read_checks.c ----

void check_function(Reader *reader);
void check_module(Reader *reader);

#endif
