/* Reads any bytes as bare DXIL bitcode, and rewrites, legalises and analyses it. */
#include "dxil.h"

#include "dxil/bitstream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && data[0] == 'B') exercise_dxil(data, size);
    return 0;
}

#if HONE_FUZZ
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);

enum { MAX_DEPTH = 8, WIDTH = 4 };

/* A record; or the start of the block whose id is its code; or the end of a block. */
typedef struct Item {
    Record record;
    uint32_t entry;
} Item;

typedef VECTOR(Item) Items;

typedef struct Mutation {
    Bytes bytes;
    uint64_t state;
} Mutation;

static uint32_t roll(Mutation *mutation, uint32_t sides) {
    mutation->state = mutation->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((mutation->state >> 33) % sides);
}

/* Each record gets room for one more operand. */
static Items read_items(hone_context *context, Bytes bytes) {
    BitReader reader;
    BitBlock open[MAX_DEPTH + 1] = {
        bits_open(&reader, context, bytes, "", ARENA_ZEROED(&context->arena, BlockInfo, 1))};
    Items items = {0};
    uint32_t depth = 0;
    do {
        const uint32_t entry = bits_next(&reader, &open[depth], &open[depth + 1]);
        if (depth + 1 == MAX_DEPTH || (!depth && entry != ENTRY_BLOCK)) bits_fail(&reader, "no module");
        Item item = {reader.record, entry};
        if (entry == ENTRY_BLOCK && (item.record.code = open[depth + 1].id) % BLOCK_IDS == BLOCK_INFO) {
            bits_read_info(&reader, &open[depth + 1]);
            continue;
        }
        item.record.count *= entry == ENTRY_RECORD;
        item.record.operands = ARENA_ZEROED(&context->arena, uint64_t, item.record.count + 1);
        for (uint32_t i = 0; i < item.record.count; i++) item.record.operands[i] = reader.record.operands[i];
        VECTOR_PUSH(&context->arena, items, item);
        depth = depth + (entry == ENTRY_BLOCK) - (entry == ENTRY_END);
    } while (depth);
    return items;
}

static void change_record(Mutation *mutation, Record *record, Record other) {
    static const uint64_t edges[] = {0, 1, 2, 3, 4, 16, 64, 65535, 1U << 31, UINT32_MAX - 1, UINT32_MAX, UINT64_MAX};
    uint64_t *operand = &record->operands[roll(mutation, record->count + !record->count)];
    switch (roll(mutation, 12)) {
    case 0: record->code = roll(mutation, 2) ? other.code : roll(mutation, 48); break;
    case 1: record->count -= record->count != 0; break;
    case 2: record->operands[record->count++] = roll(mutation, 8); break;
    case 3: *record = other; break;
    case 4: *operand = edges[roll(mutation, COUNT_OF(edges))]; break;
    case 5: *operand = other.operands[roll(mutation, other.count + 1)]; break;
    case 6:
    case 7: *operand = roll(mutation, 48); break;
    default: *operand += (uint64_t)roll(mutation, 7) - 3;
    }
}

static void mutate_records(hone_context *context, void *data) {
    Mutation *mutation = data;
    const Items items = read_items(context, mutation->bytes);
    if (!items.count) context_fail(context, HONE_ERROR_INVALID, "no records");
    /* The code comes last, and deserves more than its share. */
    const uint32_t chosen = items.count - 1 - roll(mutation, roll(mutation, 2) ? items.count : items.count / 4 + 1);
    const uint32_t copies = roll(mutation, 6) ? 1 : 2 * roll(mutation, 2);
    const Item other = items.items[(chosen + items.count - roll(mutation, 16) % items.count) % items.count];
    if (copies == 1 && items.items[chosen].entry == ENTRY_RECORD)
        change_record(mutation, &items.items[chosen].record, other.record);

    BitWriter writer;
    BitBlock open[MAX_DEPTH] = {bits_start(&writer, &context->arena, ARENA_ZEROED(&context->arena, BlockInfo, 1))};
    for (uint32_t i = 0, depth = 0; i < items.count; i++) {
        const Item item = items.items[i];
        if (item.entry == ENTRY_BLOCK) {
            open[depth + 1] = bits_begin(&writer, &open[depth], item.record.code, WIDTH);
            depth++;
        }
        if (item.entry == ENTRY_END) bits_end(&writer, &open[depth--]);
        for (uint32_t k = i == chosen ? copies : 1; item.entry == ENTRY_RECORD && k--;)
            bits_write(&writer, &open[depth], item.record);
    }
    mutation->bytes = bits_finish(&writer);
}

/* Changes whole records, since a change to one bit garbles all that follows it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed) {
    static hone_context *context;
    if (!context) context = hone_context_create(NULL);
    Mutation mutation = {{data, size}, seed};
    if (!roll(&mutation, 12) || context_run(context, mutate_records, &mutation) != HONE_OK ||
        mutation.bytes.size > limit)
        return LLVMFuzzerMutate(data, size, limit);
    memcpy(data, mutation.bytes.data, mutation.bytes.size);
    return mutation.bytes.size;
}
#endif
