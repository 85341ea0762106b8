// LLVM's bitstream: nested blocks of records, each a code and numbers, which abbreviations may pack.
//
// The writer has no abbreviations of its own. It uses those that the input used, so that a module that nothing changed
// comes out bit for bit as DXC wrote it, and keeps its hash.
#ifndef HONE_DXIL_BITSTREAM_H
#define HONE_DXIL_BITSTREAM_H

#include "base/context.h"
#include "base/vector.h"
#include "dxil/bytes.h"

#define BITCODE_MAGIC 0xDEC04342U

enum { ENTRY_END, ENTRY_BLOCK, ENTRY_ABBREVIATION, ENTRY_RECORD, FIRST_ABBREVIATION };
enum { FIELD_LITERAL, FIELD_FIXED, FIELD_VBR, FIELD_ARRAY, FIELD_CHAR6 };
enum { BLOCK_INFO = 0, INFO_SET_BLOCK = 1, BLOCK_IDS = 19, TOP_WIDTH = 2 };

#define CHAR6_ALPHABET "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

typedef struct Field {
    uint64_t value; // a literal's, or a width
    uint32_t kind;
} Field;

typedef struct Abbreviation {
    Field *fields;   // the first is the code; an array is last but one, and its element last
    uint32_t count;  // of fields
    uint32_t single; // fields before the array
    bool used;
} Abbreviation;

typedef VECTOR(Abbreviation *) Abbreviations;
typedef VECTOR(uint64_t) Numbers;

typedef struct Record {
    uint64_t *operands;
    uint32_t count, code;
} Record;

// What holds for every block with one id.
typedef struct BlockInfo {
    Abbreviations shared[BLOCK_IDS];
    WordVector order; // the ids that have some
} BlockInfo;

// One open block. The caller keeps it, so nesting needs no stack.
typedef struct BitBlock {
    const Abbreviations *shared;
    Abbreviations own;
    uint64_t limit; // reading: the bit where it ends. Writing: the word that holds its length
    uint32_t id, width;
} BitBlock;

// ---- Reading ----

typedef struct BitReader {
    hone_context *context;
    const char *subject; // for messages, as in "the DXIL part"
    const uint8_t *data;
    uint64_t position, end;
    BlockInfo *info;
    Numbers buffer;
    Record record; // the latest
} BitReader;

// Starts after the magic number, and returns the outermost level.
BitBlock bits_open(BitReader *reader, hone_context *context, Bytes bitcode, const char *subject, BlockInfo *info);

PRINTF_LIKE(2, 3) _Noreturn void bits_fail(const BitReader *reader, const char *format, ...);

// Returns ENTRY_END, ENTRY_RECORD, or ENTRY_BLOCK having opened `inner`, which the caller reads or skips.
uint32_t bits_next(BitReader *reader, BitBlock *block, BitBlock *inner);

// Reads the next record, skipping inner blocks. False at the end of the block.
bool bits_next_record(BitReader *reader, BitBlock *block);

static inline void bits_skip(BitReader *reader, const BitBlock *block) { reader->position = block->limit; }

void bits_read_info(BitReader *reader, BitBlock *block);

// ---- Writing ----

typedef struct BitWriter {
    Arena *arena;
    const BlockInfo *info;
    WordVector words;
    uint64_t pending;
    uint32_t pending_bits;
} BitWriter;

// Writes the magic number, and returns the outermost level.
BitBlock bits_start(BitWriter *writer, Arena *arena, const BlockInfo *info);
BitBlock bits_begin(BitWriter *writer, const BitBlock *outer, uint32_t id, uint32_t width);
void bits_define(BitWriter *writer, BitBlock *block, Abbreviations abbreviations);
void bits_write(BitWriter *writer, const BitBlock *block, Record record);
void bits_end(BitWriter *writer, const BitBlock *block);
void bits_write_info(BitWriter *writer, const BitBlock *outer);
Bytes bits_finish(BitWriter *writer);

#endif
