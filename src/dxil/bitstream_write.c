#include "dxil/bitstream.h"

// Trying every abbreviation of a file that has thousands would take quadratic time.
enum { MAX_TRIED = 32 };

static void write_fixed(BitWriter *writer, uint64_t value, uint64_t width) {
    writer->pending |= value << writer->pending_bits;
    writer->pending_bits += (uint32_t)width;
    if (writer->pending_bits < 32) return;
    VECTOR_PUSH(writer->arena, writer->words, (uint32_t)writer->pending);
    writer->pending >>= 32;
    writer->pending_bits -= 32;
}

static void write_vbr(BitWriter *writer, uint64_t value, uint64_t width) {
    const uint64_t more = (uint64_t)1 << (width - 1);
    for (; value >= more; value >>= width - 1) write_fixed(writer, (value & (more - 1)) | more, width);
    write_fixed(writer, value, width);
}

static void align_to_word(BitWriter *writer) { write_fixed(writer, 0, (32 - writer->pending_bits) & 31); }

// Returns 64 for a value that is not in the alphabet.
static uint64_t char6_of(uint64_t value) {
    static const char alphabet[] = CHAR6_ALPHABET;
    const char *found = value && value < 128 ? strchr(alphabet, (int)value) : NULL;
    return found ? (uint64_t)(found - alphabet) : 64;
}

static bool field_fits(Field field, uint64_t value) {
    if (field.kind == FIELD_LITERAL) return value == field.value;
    if (field.kind == FIELD_CHAR6) return char6_of(value) < 64;
    return field.kind == FIELD_VBR || value >> field.value == 0;
}

static void write_field(BitWriter *writer, Field field, uint64_t value) {
    if (field.kind == FIELD_VBR) write_vbr(writer, value, field.value);
    if (field.kind == FIELD_FIXED) write_fixed(writer, value, field.value);
    if (field.kind == FIELD_CHAR6) write_fixed(writer, char6_of(value), 6);
}

static Field operand_field(const Abbreviation *abbreviation, uint32_t operand) {
    return abbreviation->fields[operand + 1 < abbreviation->single ? operand + 1 : abbreviation->count - 1];
}

static bool abbreviation_fits(const Abbreviation *abbreviation, Record record) {
    if (!abbreviation->used || !field_fits(abbreviation->fields[0], record.code)) return false;
    const bool has_array = abbreviation->single < abbreviation->count;
    if (has_array ? record.count + 1 < abbreviation->single : record.count + 1 != abbreviation->single) return false;
    for (uint32_t i = 0; i < record.count; i++)
        if (!field_fits(operand_field(abbreviation, i), record.operands[i])) return false;
    return true;
}

static void write_abbreviated(BitWriter *writer, const Abbreviation *abbreviation, Record record) {
    const uint32_t singles = abbreviation->single - 1;
    write_field(writer, abbreviation->fields[0], record.code);
    for (uint32_t i = 0; i < singles; i++) write_field(writer, abbreviation->fields[i + 1], record.operands[i]);
    if (abbreviation->single == abbreviation->count) return;
    write_vbr(writer, record.count - singles, 6);
    for (uint32_t i = singles; i < record.count; i++)
        write_field(writer, operand_field(abbreviation, i), record.operands[i]);
}

void bits_write(BitWriter *writer, const BitBlock *block, Record record) {
    const uint32_t shared = block->shared->count, all = shared + block->own.count;
    // LLVM defines the tighter of two abbreviations later.
    for (uint32_t i = all < MAX_TRIED ? all : MAX_TRIED; i--;) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): with none of its own, i < shared
        const Abbreviation *abbreviation = i < shared ? block->shared->items[i] : block->own.items[i - shared];
        if ((FIRST_ABBREVIATION + i) >> block->width || !abbreviation_fits(abbreviation, record)) continue;
        write_fixed(writer, FIRST_ABBREVIATION + i, block->width);
        write_abbreviated(writer, abbreviation, record);
        return;
    }
    write_fixed(writer, ENTRY_RECORD, block->width);
    write_vbr(writer, record.code, 6);
    write_vbr(writer, record.count, 6);
    for (uint32_t i = 0; i < record.count; i++) write_vbr(writer, record.operands[i], 6);
}

void bits_define(BitWriter *writer, BitBlock *block, Abbreviations abbreviations) {
    block->own = abbreviations;
    for (uint32_t i = 0; i < abbreviations.count; i++) {
        const Abbreviation *abbreviation = abbreviations.items[i];
        write_fixed(writer, ENTRY_ABBREVIATION, block->width);
        write_vbr(writer, abbreviation->count, 5);
        for (uint32_t f = 0; f < abbreviation->count; f++) {
            const Field field = abbreviation->fields[f];
            write_fixed(writer, field.kind == FIELD_LITERAL, 1);
            if (field.kind == FIELD_LITERAL)
                write_vbr(writer, field.value, 8);
            else
                write_fixed(writer, field.kind, 3);
            if (field.kind == FIELD_FIXED || field.kind == FIELD_VBR) write_vbr(writer, field.value, 5);
        }
    }
}

BitBlock bits_start(BitWriter *writer, Arena *arena, const BlockInfo *info) {
    *writer = (BitWriter){.arena = arena, .info = info};
    write_fixed(writer, BITCODE_MAGIC, 32);
    return (BitBlock){.width = TOP_WIDTH};
}

BitBlock bits_begin(BitWriter *writer, const BitBlock *outer, uint32_t id, uint32_t width) {
    write_fixed(writer, ENTRY_BLOCK, outer->width);
    write_vbr(writer, id, 8);
    write_vbr(writer, width, 4);
    align_to_word(writer);
    write_fixed(writer, 0, 32);
    return (BitBlock){.shared = &writer->info->shared[id], .limit = writer->words.count - 1, .id = id, .width = width};
}

void bits_end(BitWriter *writer, const BitBlock *block) {
    write_fixed(writer, ENTRY_END, block->width);
    align_to_word(writer);
    writer->words.items[block->limit] = writer->words.count - 1 - (uint32_t)block->limit;
}

void bits_write_info(BitWriter *writer, const BitBlock *outer) {
    BitBlock block = bits_begin(writer, outer, BLOCK_INFO, 2);
    for (uint32_t i = 0; i < writer->info->order.count; i++) {
        uint64_t id = writer->info->order.items[i];
        bits_write(writer, &block, (Record){&id, 1, INFO_SET_BLOCK});
        bits_define(writer, &block, writer->info->shared[id]);
        block.own.count = 0;
    }
    bits_end(writer, &block);
}

Bytes bits_finish(BitWriter *writer) {
    uint8_t *bytes = (uint8_t *)writer->words.items;
    for (size_t i = 0; i < writer->words.count; i++) store32(bytes + 4 * i, writer->words.items[i]);
    return (Bytes){bytes, (size_t)writer->words.count * 4};
}
