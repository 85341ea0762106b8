#include "dxil/bitstream.h"

#include <stdarg.h>
#include <stdio.h>

// Literal fields cost no bits, so without a bound a small file could hold huge records.
enum { MAX_FIELDS = 64 };
enum { PEEK_BITS = 57, MIN_BITCODE_SIZE = 12 };

void bits_fail(const BitReader *reader, const char *format, ...) {
    char cause[MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    context_fail(reader->context, HONE_ERROR_INVALID, "%s is malformed at byte %llu: %s", reader->subject,
                 (unsigned long long)(reader->position / 8), cause);
}

static _Noreturn void fail_cut(const BitReader *reader) {
    context_fail(reader->context, HONE_ERROR_INVALID, "%s is cut short: its bitcode goes on past byte %llu",
                 reader->subject, (unsigned long long)(reader->end / 8));
}

// A copy of the position that the compiler can keep in registers while it stores operands.
typedef struct Cursor {
    const BitReader *reader;
    const uint8_t *data;
    uint64_t position, end;
} Cursor;

static NEVER_INLINE uint64_t load_last_bytes(const BitReader *reader, uint64_t position) {
    if (position > reader->end) fail_cut(reader);
    uint8_t bytes[8] = {0};
    memcpy(bytes, reader->data + position / 8, (size_t)(reader->end / 8 - position / 8));
    return load64(bytes);
}

// The next PEEK_BITS bits at least. Those past the end are zero, and read_entry refuses what was made from them.
static ALWAYS_INLINE uint64_t peek(const Cursor *at) {
    const bool near_end = at->position + 64 > at->end;
    const uint64_t bytes =
        UNLIKELY(near_end) ? load_last_bytes(at->reader, at->position) : load64(at->data + at->position / 8);
    return bytes >> at->position % 8;
}

static ALWAYS_INLINE uint64_t read_fixed(Cursor *at, uint64_t width) {
    const uint64_t bits = peek(at);
    at->position += width;
    return bits & (((uint64_t)1 << width) - 1);
}

static ALWAYS_INLINE uint64_t read_vbr(Cursor *at, uint64_t width) {
    const uint64_t more = (uint64_t)1 << (width - 1);
    uint64_t bits = peek(at), value = bits & (more - 1), peeked = at->position + PEEK_BITS;
    at->position += width;
    for (uint64_t shift = width - 1; bits & more; shift += width - 1) {
        bits >>= width;
        if (UNLIKELY(at->position + width > peeked || shift >= 64)) {
            if (shift >= 64) bits_fail(at->reader, "a number has more than 64 bits");
            bits = peek(at);
            peeked = at->position + PEEK_BITS;
        }
        at->position += width;
        value |= (bits & (more - 1)) << shift;
    }
    return value;
}

static ALWAYS_INLINE uint64_t read_field(Cursor *at, Field field) {
    if (field.kind == FIELD_VBR) return read_vbr(at, field.value);
    if (field.kind == FIELD_LITERAL) return field.value;
    const uint64_t bits = read_fixed(at, field.value);
    return field.kind == FIELD_FIXED ? bits : (uint64_t)CHAR6_ALPHABET[bits];
}

static ALWAYS_INLINE void align_to_word(Cursor *at) { read_fixed(at, (0 - at->position) & 31); }

// Reads the length of a list, and makes room for it after the first `kept` numbers of the buffer.
static ALWAYS_INLINE uint32_t read_length(BitReader *reader, Cursor *at, uint32_t kept) {
    const uint64_t length = read_vbr(at, 6);
    if (UNLIKELY(length > INT32_MAX || at->position + length > at->end)) fail_cut(reader);
    reader->buffer.count = kept;
    VECTOR_RESERVE(&reader->context->scratch, reader->buffer, (uint32_t)length);
    return (uint32_t)length;
}

static Cursor cursor_of(const BitReader *reader) {
    return (Cursor){reader, reader->data, reader->position, reader->end};
}

static Field read_field_definition(Cursor *at) {
    if (read_fixed(at, 1)) return (Field){read_vbr(at, 8), FIELD_LITERAL};
    const uint32_t kind = (uint32_t)read_fixed(at, 3);
    if (kind == FIELD_ARRAY || kind == FIELD_CHAR6) return (Field){6, kind};
    if (kind != FIELD_FIXED && kind != FIELD_VBR) bits_fail(at->reader, "an abbreviation has a field of kind %u", kind);
    const uint64_t width = read_vbr(at, 5);
    if (width > 32 || (kind == FIELD_VBR && width == 1)) bits_fail(at->reader, "an abbreviation has a bad width");
    return (Field){width, width ? kind : FIELD_FIXED};
}

static void read_abbreviation(BitReader *reader, Abbreviations *list) {
    Arena *arena = &reader->context->arena;
    Cursor at = cursor_of(reader);
    const uint64_t count = read_vbr(&at, 5);
    if (!count || count > MAX_FIELDS) bits_fail(reader, "an abbreviation has no fields, or too many");
    Abbreviation *made = ARENA_ARRAY(arena, Abbreviation, 1);
    *made = (Abbreviation){ARENA_ARRAY(arena, Field, (size_t)count), (uint32_t)count, (uint32_t)count, false};
    for (uint32_t i = 0; i < count; i++) {
        const Field field = made->fields[i] = read_field_definition(&at);
        if (field.kind == FIELD_ARRAY && (i == 0 || i + 2 != count))
            bits_fail(reader, "an abbreviation has an array in the wrong place");
        if (i > made->single && (field.kind == FIELD_LITERAL || !field.value))
            bits_fail(reader, "an abbreviation has an array of empty elements");
        if (field.kind == FIELD_ARRAY) made->single = i;
    }
    VECTOR_PUSH(arena, *list, made);
    reader->position = at.position;
}

static void open_block(BitReader *reader, BitBlock *inner) {
    static const Abbreviations none = {0};
    Cursor at = cursor_of(reader);
    const uint64_t id = read_vbr(&at, 8), width = read_vbr(&at, 4);
    align_to_word(&at);
    const uint64_t length = read_fixed(&at, 32) * 32;
    if (at.position + length > at.end) fail_cut(reader);
    if (width < 2 || width > 32) bits_fail(reader, "a block has a bad width");
    *inner = (BitBlock){.shared = id < BLOCK_IDS ? &reader->info->shared[id] : &none,
                        .limit = at.position + length,
                        .id = id < BLOCK_IDS ? (uint32_t)id : BLOCK_IDS,
                        .width = (uint32_t)width};
    reader->position = at.position;
}

static ALWAYS_INLINE void read_plain_record(BitReader *reader, Cursor *at) {
    const uint32_t code = (uint32_t)read_vbr(at, 6), count = read_length(reader, at, 0);
    uint64_t *operands = reader->buffer.items;
    for (uint32_t i = 0; i < count; i++) operands[i] = read_vbr(at, 6);
    reader->record = (Record){operands, count, code};
}

static ALWAYS_INLINE void read_abbreviated_record(BitReader *reader, Cursor *at, Abbreviation *abbreviation) {
    uint64_t *numbers = reader->buffer.items;
    uint32_t count = abbreviation->single;
    for (uint32_t i = 0; i < count; i++) numbers[i] = read_field(at, abbreviation->fields[i]);
    if (count < abbreviation->count) {
        const Field element = abbreviation->fields[count + 1];
        const uint32_t end = count + read_length(reader, at, count);
        for (numbers = reader->buffer.items; count < end; count++) numbers[count] = read_field(at, element);
    }
    abbreviation->used = true;
    reader->record = (Record){numbers + 1, count - 1, (uint32_t)numbers[0]};
}

// Like bits_next, but also returns ENTRY_ABBREVIATION, which the caller must read.
static uint32_t read_entry(BitReader *reader, const BitBlock *block, BitBlock *inner) {
    Cursor at = cursor_of(reader);
    const uint32_t entry = (uint32_t)read_fixed(&at, block->width);
    if (entry == ENTRY_RECORD) {
        read_plain_record(reader, &at);
    } else if (entry >= FIRST_ABBREVIATION) {
        const uint32_t index = entry - FIRST_ABBREVIATION, shared = block->shared->count;
        if (index >= shared + block->own.count) bits_fail(reader, "a record has an unknown abbreviation");
        read_abbreviated_record(reader, &at,
                                index < shared ? block->shared->items[index] : block->own.items[index - shared]);
    } else if (entry == ENTRY_END) {
        align_to_word(&at);
        if (at.position != block->limit) bits_fail(reader, "a block does not end where its header says");
    }
    reader->position = at.position;
    if (entry == ENTRY_BLOCK) open_block(reader, inner);
    if (UNLIKELY((entry == ENTRY_BLOCK ? inner->limit : at.position) > block->limit))
        bits_fail(reader, "a block runs past its end");
    return entry > ENTRY_RECORD ? ENTRY_RECORD : entry;
}

uint32_t bits_next(BitReader *reader, BitBlock *block, BitBlock *inner) {
    for (;;) {
        const uint32_t entry = read_entry(reader, block, inner);
        if (entry != ENTRY_ABBREVIATION) return entry;
        read_abbreviation(reader, &block->own);
    }
}

bool bits_next_record(BitReader *reader, BitBlock *block) {
    for (;;) {
        BitBlock inner;
        const uint32_t entry = bits_next(reader, block, &inner);
        if (entry != ENTRY_BLOCK) return entry == ENTRY_RECORD;
        bits_skip(reader, &inner);
    }
}

void bits_read_info(BitReader *reader, BitBlock *block) {
    BlockInfo *info = reader->info;
    if (info->order.count) bits_fail(reader, "it has a second block of shared abbreviations"); // LLVM would skip it
    uint64_t id = BLOCK_IDS;
    BitBlock inner;
    for (uint32_t entry; (entry = read_entry(reader, block, &inner)) != ENTRY_END;) {
        if (entry == ENTRY_BLOCK) {
            bits_skip(reader, &inner);
        } else if (entry == ENTRY_RECORD) {
            if (reader->record.code == INFO_SET_BLOCK && reader->record.count) id = reader->record.operands[0];
        } else {
            if (id == BLOCK_INFO || id >= BLOCK_IDS) bits_fail(reader, "an abbreviation is for an unknown block");
            if (!info->shared[id].count) VECTOR_PUSH(&reader->context->arena, info->order, (uint32_t)id);
            read_abbreviation(reader, &info->shared[id]);
        }
    }
}

BitBlock bits_open(BitReader *reader, hone_context *context, Bytes bitcode, const char *subject, BlockInfo *info) {
    *reader = (BitReader){context, subject, bitcode.data, .end = (uint64_t)bitcode.size * 8, .info = info};
    VECTOR_RESERVE(&context->scratch, reader->buffer, MAX_FIELDS);
    Cursor at = cursor_of(reader);
    if (bitcode.size < MIN_BITCODE_SIZE) fail_cut(reader);
    if (read_fixed(&at, 32) != BITCODE_MAGIC) bits_fail(reader, "it does not hold LLVM bitcode");
    reader->position = at.position;
    return (BitBlock){.shared = &info->shared[BLOCK_INFO], .limit = reader->end, .width = TOP_WIDTH};
}
