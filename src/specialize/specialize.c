// Specialising at load time: the module is optimised once, and each set of values gets a copy of what it needs.
#include "api/load.h"
#include "api/run.h"
#include "ir/types.h"
#include "opt/fold.h"
#include "opt/passes.h"
#include "passes/passes.h"
#include "specialize/constants.h"
#include "specialize/prepared.h"
#include "spirv/spirv.h"

// ---- Preparing ----

typedef struct Preparation {
    const void *input;
    size_t size;
    const hone_options *options;
    hone_bytes optimized;
    hone_context *store;
    hone_status status; // of the work on the store
    hone_prepared *prepared;
} Preparation;

static void fill_store(hone_context *store, void *data) {
    Preparation *preparation = data;
    hone_prepared *prepared = preparation->prepared = ARENA_ZEROED(&store->arena, hone_prepared, 1);
    const hone_bytes words = preparation->optimized;
    Module *module = spirv_read(store, arena_copy(&store->arena, words.data, words.size), words.size);
    mark_exact(module, preparation->options->strict_float);
    copy_prepare(module);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Knob knob = {module->globals.items[i], 0};
        if (spec_id_of(module, knob.constant, &knob.id)) VECTOR_PUSH(&store->arena, prepared->knobs, knob);
    }
    prepared->store = store;
    prepared->module = module;
    prepared->options = *preparation->options;
    prepared->options.steps = NULL;
    prepared->options.preserve_spec_constants = false;
}

// Writing the module and reading it again leaves behind all that the passes dropped.
static void prepare(hone_context *context, void *data) {
    Preparation *preparation = data;
    Module *module = module_load(context, preparation->input, preparation->size);
    if (module->dialect != DIALECT_SPIRV)
        context_fail(context, HONE_ERROR_UNSUPPORTED, "only SPIR-V has specialisation constants");
    preparation->options = options_with_engines(&context->arena, preparation->options);
    run_steps(module, preparation->options);
    preparation->optimized = finish_module(module, preparation->options);

    hone_context *store = preparation->store = hone_context_create(&context->allocator);
    if (!store) context_fail(context, HONE_ERROR_MEMORY, "out of memory");
    store->limits = context->limits;
    preparation->status = context_run(store, fill_store, preparation);
}

static void conclude(hone_context *context, void *data) {
    const Preparation *preparation = data;
    if (preparation->status != HONE_OK)
        context_fail(context, preparation->status, "%s",
                     preparation->status == HONE_ERROR_MEMORY ? "out of memory" : preparation->store->message);
    arena_reset(&preparation->store->scratch, 0);
}

hone_status hone_prepare(hone_context *context, const void *input, size_t size, const hone_options *options,
                         hone_prepared **prepared) {
    Preparation preparation = {.input = input, .size = size, .options = options};
    hone_status status = run_with_options(context, options, prepare, &preparation);
    if (status == HONE_OK) {
        if (preparation.status == HONE_OK) preparation.status = variants_create(context, preparation.prepared);
        status = context_run(context, conclude, &preparation);
    }
    *prepared = status == HONE_OK ? preparation.prepared : NULL;
    if (status != HONE_OK) hone_context_destroy(preparation.store);
    return status;
}

void hone_prepared_destroy(hone_prepared *prepared) {
    if (prepared) hone_context_destroy(prepared->store);
}

// ---- Specialising ----

typedef struct Request {
    const hone_prepared *prepared;
    const hone_spec_info *values;
    hone_bytes *output;
} Request;

static uint64_t read_entry(hone_context *context, const hone_spec_info *values, hone_spec_entry entry,
                           const Inst *type) {
    const size_t size = type->op == OpTypeBool ? sizeof(uint32_t) : type_width(type) / 8;
    if (entry.size != size)
        context_fail(context, HONE_ERROR_ARGUMENT, "specialisation constant %u takes %zu bytes, not %zu", entry.id,
                     size, entry.size);
    if (entry.offset > values->data_size || size > values->data_size - entry.offset)
        context_fail(context, HONE_ERROR_ARGUMENT,
                     "the value of specialisation constant %u is outside the %zu bytes of data", entry.id,
                     values->data_size);
    union {
        uint64_t u64;
        uint32_t u32;
        uint16_t u16;
        uint8_t u8;
    } value = {0};
    memcpy(&value, (const char *)values->data + entry.offset, size);
    if (type->op == OpTypeBool) return value.u32 != 0;
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

hone_bytes specialize_copy(const hone_prepared *prepared, Copier *copier, bool freeze) {
    const uint32_t resized = spec_fold(copier->to, freeze);
    copy_code(copier);
    spec_check_module(copier->to, resized);
    pipeline_run(copier->to, &prepared->options, engines_to_repeat(&prepared->options));
    return finish_module(copier->to, &prepared->options);
}

static void specialize(hone_context *context, void *data) {
    const Request *request = data;
    const hone_prepared *prepared = request->prepared;
    const hone_spec_info *values = request->values;
    uint64_t *bits = ARENA_ARRAY(&context->arena, uint64_t, prepared->knobs.count);
    for (uint32_t i = 0; i < prepared->knobs.count; i++) {
        const Knob knob = prepared->knobs.items[i];
        bits[i] = spec_default(knob.constant);
        for (uint32_t k = 0; values && k < values->entry_count; k++)
            if (values->entries[k].id == knob.id)
                bits[i] = read_entry(context, values, values->entries[k], knob.constant->type);
    }
    *request->output = variants_find(context, prepared, bits);
    if (request->output->size) return;

    Copier copier = copy_declarations(context, prepared->module);
    for (uint32_t i = 0; i < prepared->knobs.count; i++)
        spec_set_default(copy_of(&copier, prepared->knobs.items[i].constant), bits[i]);
    *request->output = specialize_copy(prepared, &copier, true);
}

hone_status hone_specialize(hone_context *context, const hone_prepared *prepared, const hone_spec_info *values,
                            hone_bytes *output) {
    *output = (hone_bytes){0};
    return run_with_options(context, &prepared->options, specialize, &(Request){prepared, values, output});
}
