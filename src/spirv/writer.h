// What the parts of the SPIR-V writer share. Functions are written first: whatever they mention is thereby known to be
// needed, so unused declarations cost nothing.
#ifndef HONE_SPIRV_WRITER_H
#define HONE_SPIRV_WRITER_H

#include "ir/annotations.h"
#include "ir/types.h"
#include "spirv/grammar.h"
#include "spirv/spirv.h"

// In the order of the file.
typedef enum Section {
    SECTION_PREAMBLE,
    SECTION_ENTRY_POINTS, // and their modes
    SECTION_SOURCES,
    SECTION_NAMES,
    SECTION_PROCESSES,
    SECTION_DECORATIONS,
    SECTION_DECLARATIONS,
    SECTION_FUNCTIONS,
    SECTION_COUNT
} Section;

// A section grows by pieces, so that no word is copied before the end.
typedef struct Piece {
    struct Piece *before;
    uint32_t *end; // of what has been written
    uint32_t words[];
} Piece;

typedef struct Stream {
    uint32_t *cursor, *end;
    Piece *last; // whose `end` is stale
} Stream;

typedef struct Writer {
    Module *module;
    WriteOptions options;
    Stream sections[SECTION_COUNT];

    // An instruction has an id once its mark is at least first_mark. The low half of its note is that id. Each function
    // has a mark of its own, so that its first mention of a global is seen. A finished declaration has the highest.
    uint32_t first_mark, mark, written_mark;
    uint32_t next_id;
    InstVector needed;    // globals that have an id
    InstVector annotated; // whatever has an id and a name or decoration
    InstVector uses;      // the variables and functions that each function mentions
    uint32_t *first_use;  // by Function.index, with one more entry for the end

    bool has_lines;
    Location place; // the line and scope in force
    uint32_t location;
} Writer;

uint32_t writer_first_mention(Writer *writer, Inst *inst);

static inline uint32_t writer_id(Writer *writer, Inst *inst) {
    return inst->mark >= writer->mark ? (uint32_t)inst->note.number : writer_first_mention(writer, inst);
}

static inline bool writer_has_id(const Writer *writer, const Inst *inst) { return inst->mark >= writer->first_mark; }

// Starts a piece that holds at least `count` words.
void writer_add_piece(Writer *writer, Stream *stream, uint32_t count);

// Returns room for an instruction of `count` words, with the first filled in.
static ALWAYS_INLINE uint32_t *writer_open(Writer *writer, Section section, uint32_t op, uint32_t count) {
    Stream *stream = &writer->sections[section];
    if (UNLIKELY((uintptr_t)stream->cursor + count * sizeof(uint32_t) > (uintptr_t)stream->end))
        writer_add_piece(writer, stream, count);
    uint32_t *start = stream->cursor;
    ASSUME(start);
    stream->cursor = start + count;
    start[0] = count << 16 | op;
    return start;
}

void write_inst(Writer *writer, Section section, Inst *inst);

// write_debug.c
void write_line(Writer *writer, Section section, uint32_t location); // OpLine only, as variables and phis need
void write_location(Writer *writer, uint32_t location);
void write_debug_value(Writer *writer, const Inst *inst);
void write_function_definition(Writer *writer, const Function *function);
bool is_debug_root(const Inst *record);
void forget_dropped_code(Writer *writer, Inst *record);

// write_globals.c: every section but the functions, which must be written first.
void write_globals(Writer *writer);

#endif
