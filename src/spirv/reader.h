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
    uint32_t id;
    union {
        uint32_t pending; // until it is defined: an index into Reader.pending, or 0
        uint32_t reach;
    };
} IdEntry;

// The annotations of an id, which come before its definition.
typedef struct Pending {
    uint32_t first, last;
    uint16_t flags;
} Pending;

typedef struct Reader {
    Module *module;
    const uint32_t *start, *end;
    const uint32_t *at; // the instruction being read

    // Hashed by id, so that a huge bound costs nothing. Dense ids never collide.
    IdEntry *ids;
    uint32_t id_mask, bound;
    uint32_t undefined; // placeholders that are still waiting
    VECTOR(Pending) pending;

    uint32_t reach; // of the current block
    Function *function;
    Block *block;
    Inst *last_variable;
    Location place;    // the current line and scope
    uint32_t location; // its index, made when an instruction first needs it
    bool place_changed;

    bool suspect;             // the last instruction decoded has a ref that needs a check later
    InstVector local_checks;  // such instructions of the current function
    InstVector module_checks; // those that wait for the end of the module
} Reader;

PRINTF_LIKE(2, 3) _Noreturn void reader_fail(const Reader *reader, const char *format, ...);

IdEntry *reader_probe(Reader *reader, uint32_t id);

static inline IdEntry *reader_entry(Reader *reader, uint32_t id) {
    IdEntry *entry = &reader->ids[id & reader->id_mask];
    if (UNLIKELY(id - 1 >= reader->bound - 1 || (entry->id != id && entry->id))) return reader_probe(reader, id);
    entry->id = id;
    return entry;
}

// The definition of an id, or a placeholder for it.
Inst *reader_find(Reader *reader, uint32_t id);

// read_annotations.c
static inline bool op_is_annotation(uint32_t op) {
    return op == OpName || op == OpMemberName || (op >= OpDecorate && op <= OpGroupMemberDecorate) ||
           op == OpDecorateId || op == OpDecorateString || op == OpMemberDecorateString || op == OpMemberDecorateIdEXT;
}

void read_annotation(Reader *reader);

// read_debug.c: takes a line, scope or debug record. Returns what belongs in the block, or NULL.
void read_line(Reader *reader, const Inst *inst);
Inst *read_debug_record(Reader *reader, Inst *inst);

// read_checks.c
void check_declaration(const Reader *reader, const Inst *inst);
void check_function(Reader *reader);
void check_module(Reader *reader);

#endif
