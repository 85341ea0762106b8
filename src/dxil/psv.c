// After its header, resources and signature elements, PSV0 has every ViewID mask and then every table of inputs.
// dx.viewIdState has the same rows in another order, and counts scalars where PSV0 counts whole rows of four.
#include "dxil/psv.h"

// Offsets in the runtime information, and in a signature element.
enum { INFO_STAGE = 24, INFO_USES_VIEW = 25, INFO_PATCH_ROWS = 26, INFO_ELEMENTS = 28, INFO_INPUT_ROWS = 31 };
enum { INFO_OUTPUT_ROWS = 32, INFO_SIZE = 36, ELEMENT_MASK_AND_STREAM = 14, ELEMENT_SIZE = 16 };

// What depends on the view and on each input, for one stream or for the patch constants. An offset of 0 means absent.
typedef struct Table {
    size_t view_mask, input_masks;
    uint32_t inputs, outputs; // in scalars
    bool counts_inputs;       // dx.viewIdState gives its input count, not its output count
    bool has_view_mask;
} Table;

typedef struct Psv {
    Part *part; // NULL when there is none that is new enough
    size_t position;
    size_t elements, element_size;
    const uint8_t *info, *element_counts;
    Table tables[DXIL_MAX_STREAMS];
    uint32_t table_count;
} Psv;

static uint32_t mask_words(uint32_t scalars) { return (scalars + 31) / 32; }

// Returns the offset of the next `size` bytes.
static size_t skip(const Module *module, Psv *psv, uint64_t size) {
    if (size > psv->part->bytes.size - psv->position)
        context_fail(module->context, HONE_ERROR_INVALID, "the PSV0 part is cut short: its tables do not fit in it");
    psv->position += (size_t)size;
    return psv->position - (size_t)size;
}

static uint64_t next_word(const Module *module, Psv *psv) {
    return load32(psv->part->bytes.data + skip(module, psv, 4));
}

static void locate_tables(const Module *module, Psv *psv, const uint8_t *info) {
    const uint32_t stage = info[INFO_STAGE], inputs = 4U * info[INFO_INPUT_ROWS], patch = 4U * info[INFO_PATCH_ROWS];
    const bool uses_view = info[INFO_USES_VIEW];
    for (uint32_t i = 0; i < (stage == DXIL_GEOMETRY ? DXIL_MAX_STREAMS : 1); i++)
        psv->tables[psv->table_count++] =
            (Table){.inputs = inputs, .outputs = 4U * info[INFO_OUTPUT_ROWS + i], .has_view_mask = uses_view};
    if (stage == DXIL_HULL || stage == DXIL_MESH)
        psv->tables[psv->table_count++] = (Table){.inputs = inputs, .outputs = patch, .has_view_mask = uses_view};
    if (stage == DXIL_DOMAIN)
        psv->tables[psv->table_count++] =
            (Table){.inputs = patch, .outputs = psv->tables[0].outputs, .counts_inputs = true};

    for (Table *table = psv->tables; table < psv->tables + psv->table_count; table++)
        if (table->has_view_mask) table->view_mask = skip(module, psv, 4 * (uint64_t)mask_words(table->outputs));
    for (Table *table = psv->tables; table < psv->tables + psv->table_count; table++) {
        if (stage == DXIL_MESH) table->inputs = 0;
        table->input_masks = skip(module, psv, 4 * (uint64_t)mask_words(table->outputs) * table->inputs);
    }
}

static Psv psv_parse(const Module *module) {
    const DxilModule *dxil = dxil_of(module);
    if (dxil->program.stage == DXIL_LIBRARY || dxil->program.entry_count != 1) return (Psv){0};
    Psv psv = {.part = container_find(&dxil->container, "PSV0")};
    if (!psv.part) return psv;
    const uint64_t info_size = next_word(module, &psv);
    const uint8_t *info = psv.part->bytes.data + skip(module, &psv, info_size);
    if (info_size < INFO_SIZE) return (Psv){0};
    const uint64_t resources = next_word(module, &psv);
    if (resources) skip(module, &psv, resources * next_word(module, &psv));
    skip(module, &psv, next_word(module, &psv));     // strings
    skip(module, &psv, 4 * next_word(module, &psv)); // semantic indices
    psv.info = info;
    psv.element_counts = info + INFO_ELEMENTS;
    const uint32_t elements = (uint32_t)psv.element_counts[0] + psv.element_counts[1] + psv.element_counts[2];
    if (elements) {
        psv.element_size = (size_t)next_word(module, &psv);
        if (psv.element_size < ELEMENT_SIZE)
            context_fail(module->context, HONE_ERROR_INVALID,
                         "the PSV0 part has signature elements that are too small");
        psv.elements = skip(module, &psv, (uint64_t)elements * psv.element_size);
    }
    locate_tables(module, &psv, info);
    return psv;
}

// The offset of the byte that holds an element's mask; 0 if PSV0 lacks that element.
static size_t dynamic_mask_offset(const Psv *psv, uint32_t kind, uint32_t index) {
    if (index >= psv->element_counts[kind]) return 0;
    for (uint32_t before = 0; before < kind; before++) index += psv->element_counts[before];
    return psv->elements + index * psv->element_size + ELEMENT_MASK_AND_STREAM;
}

void psv_read_dynamic_masks(Module *module) {
    const Psv psv = psv_parse(module);
    for (uint32_t kind = 0; psv.part && kind < DXIL_SIGNATURE_KINDS; kind++) {
        const DxilSignature signature = dxil_program(module)->entries[0].signatures[kind];
        for (uint32_t i = 0; i < signature.count; i++) {
            const size_t offset = dynamic_mask_offset(&psv, kind, i);
            if (offset) signature.elements[i].psv_dynamic_mask = psv.part->bytes.data[offset] & 15U;
        }
    }
}

static void append_words(Module *module, WordVector *words, const uint8_t *bytes, uint32_t count) {
    for (size_t i = 0; i < count; i++) VECTOR_PUSH(module->arena, *words, load32(bytes + 4 * i));
}

bool dxil_view_state_in_psv(Module *module, Literals *words) {
    const Psv psv = psv_parse(module);
    if (!psv.part) return false;
    WordVector state = {0};
    VECTOR_PUSH(module->arena, state, psv.tables[0].inputs);
    for (const Table *table = psv.tables; table < psv.tables + psv.table_count; table++) {
        const uint32_t width = mask_words(table->outputs);
        VECTOR_PUSH(module->arena, state, table->counts_inputs ? table->inputs : table->outputs);
        if (table->has_view_mask) append_words(module, &state, psv.part->bytes.data + table->view_mask, width);
        append_words(module, &state, psv.part->bytes.data + table->input_masks, width * table->inputs);
    }
    *words = (Literals){state.items, state.count};
    return true;
}

static _Noreturn void fail_mismatch(const Module *module) {
    context_fail(module->context, HONE_ERROR_INVALID,
                 "the PSV0 part does not match the signatures and shader flags in the metadata");
}

// Copies `count` words from the front of `words`, and clears the rest of the `room` that PSV0 has for them.
static void store_words(const Module *module, Literals *words, uint32_t count, uint8_t *bytes, uint32_t room) {
    if (count > words->count || count > room) fail_mismatch(module);
    for (size_t i = 0; i < room; i++) store32(bytes + 4 * i, i < count ? words->items[i] : 0);
    *words = (Literals){words->items + count, words->count - count};
}

// Takes a count of scalars from the front of `words`, which PSV0 must have `rounded` up to rows.
static uint32_t take_count(const Module *module, Literals *words, uint32_t rounded) {
    if (!words->count || words->items[0] > rounded || words->items[0] + 3 < rounded) fail_mismatch(module);
    words->count--;
    return *words->items++;
}

static void store_tables(const Module *module, const Psv *psv, Literals words, uint8_t *bytes) {
    uint32_t inputs = take_count(module, &words, psv->tables[0].inputs);
    for (const Table *table = psv->tables; table < psv->tables + psv->table_count; table++) {
        const uint32_t width = mask_words(table->outputs);
        const uint32_t count = take_count(module, &words, table->counts_inputs ? table->inputs : table->outputs);
        if (table->counts_inputs) inputs = count;
        if (table->has_view_mask) store_words(module, &words, width, bytes + table->view_mask, width);
        store_words(module, &words, width * inputs, bytes + table->input_masks, width * table->inputs);
    }
    if (words.count) fail_mismatch(module);
}

void psv_store(Module *module, Literals words) {
    const Psv psv = psv_parse(module);
    if (!psv.part) return;
    uint8_t *bytes = arena_copy(module->arena, psv.part->bytes.data, psv.part->bytes.size);
    const DxilProgram *program = dxil_program(module);
    if (psv.info[INFO_STAGE] != program->entries[0].stage ||
        !psv.info[INFO_USES_VIEW] != !(program->flags & DXIL_FLAG_VIEW_ID))
        fail_mismatch(module);
    static const uint32_t no_scalars[1 + DXIL_MAX_STREAMS] = {0};
    store_tables(module, &psv, words.count ? words : (Literals){no_scalars, 1 + psv.table_count}, bytes);
    for (uint32_t kind = 0; kind < DXIL_SIGNATURE_KINDS; kind++) {
        const DxilSignature signature = program->entries[0].signatures[kind];
        if (signature.count != psv.element_counts[kind]) fail_mismatch(module);
        for (uint32_t i = 0; i < signature.count; i++) {
            uint8_t *byte = bytes + dynamic_mask_offset(&psv, kind, i);
            *byte = (uint8_t)((*byte & ~15U) | signature.elements[i].dynamic_mask);
        }
    }
    container_set_part(&dxil_of(module)->container, psv.part, (Bytes){bytes, psv.part->bytes.size});
}
