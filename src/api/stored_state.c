// Checking and replacing the ViewID state that a DXIL shader carries.
#include "analysis/deps.h"
#include "analysis/view_state.h"
#include "api/load.h"
#include "dxil/dxil.h"

typedef struct Request {
    const void *input;
    size_t size;
    const hone_policy *policy;
    hone_state_check *check;
    hone_bytes *output;
} Request;

typedef struct Answer {
    hone_entry_point entry_point;
    hone_view_state *state;
} Answer;

static bool stores_state(Module *module) {
    // Counting the entry points refuses a high-level module.
    return module->dialect == DIALECT_DXIL && module_queries(module)->entry_count(module) &&
           dxil_stores_view_state(module);
}

static Answer recompute(Module *module, hone_policy policy) {
    Interface interface = module_queries(module)->interface(module, 0);
    const Answer answer = {deps_analyse(module, module_queries(module), &interface, policy),
                           ARENA_ARRAY(module->arena, hone_view_state, 1)};
    if (hone_view_state_of(&answer.entry_point, answer.state) != HONE_OK)
        context_fail(module->context, HONE_ERROR_INVALID, "a signature has more than %d rows", DXIL_MAX_ROWS);
    return answer;
}

// The signature element that is `index` among an entry point's.
static DxilElement *stored_element(const Module *module, uint32_t index) {
    const DxilSignature *signature = dxil_program(module)->entries[0].signatures;
    for (; index >= signature->count; signature++) index -= signature->count;
    return &signature->elements[index];
}

// ---- Checking ----

typedef struct Comparison {
    Module *module;
    Answer answer;
    VECTOR(const char *) differences;
} Comparison;

#define ADD_DIFFERENCE(comparison, ...)                                                                                \
    do {                                                                                                               \
        Text text = {0};                                                                                               \
        text_append((comparison)->module->arena, &text, __VA_ARGS__);                                                  \
        VECTOR_PUSH((comparison)->module->arena, (comparison)->differences, text.items);                               \
    } while (0)

static const char *scalar_name(const Comparison *comparison, bool is_output, uint32_t table, uint32_t packed) {
    const hone_entry_point *entry_point = &comparison->answer.entry_point;
    const hone_scalar *scalars = is_output ? entry_point->outputs : entry_point->inputs;
    Text name = {0};
    for (uint32_t i = 0; i < (is_output ? entry_point->output_count : entry_point->input_count) && !name.items; i++)
        if (scalars[i].packed == packed && view_table_has(entry_point, &scalars[i], table))
            text_append(comparison->module->arena, &name, "%s ", scalars[i].name);
    text_append(comparison->module->arena, &name, "(%s %u", is_output ? "output" : "input", packed);
    text_append(comparison->module->arena, &name,
                is_output && entry_point->stage == HONE_STAGE_GEOMETRY ? " of stream %u)" : ")", table);
    return name.items;
}

// `input` may be HONE_VIEW_INDEX.
static void compare_masks(Comparison *comparison, const char *part, uint32_t table, uint32_t input,
                          const uint32_t *stored, const uint32_t *right) {
    if (memcmp(stored, right, HONE_VIEW_SCALARS / 8) == 0) return;
    const char *source = input == HONE_VIEW_INDEX ? "the view index" : scalar_name(comparison, false, table, input);
    for (uint32_t output = 0; output < HONE_VIEW_SCALARS; output++) {
        const bool is_stored = stored[output / 32] >> output % 32 & 1;
        if (is_stored != (right[output / 32] >> output % 32 & 1))
            ADD_DIFFERENCE(comparison, "%s %s that %s depends on %s", part, is_stored ? "wrongly says" : "does not say",
                           scalar_name(comparison, true, table, output), source);
    }
}

// `unit` is what the part rounds its counts up to.
static void compare_state(Comparison *comparison, const char *part, Literals words, uint32_t unit) {
    const hone_view_state *right = comparison->answer.state;
    hone_view_state *stored = ARENA_ARRAY(comparison->module->arena, hone_view_state, 1);
    if (hone_view_state_deserialize(words.items, words.count, right->stage, right->uses_view, stored) != HONE_OK) {
        ADD_DIFFERENCE(comparison, "%s has a state that does not fit the stage and the shader flags", part);
        return;
    }
    for (uint32_t index = 0; index < right->table_count; index++) {
        const hone_view_table *has = &stored->tables[index], *needs = &right->tables[index];
        const uint32_t inputs = (needs->input_count + unit - 1) / unit * unit,
                       outputs = (needs->output_count + unit - 1) / unit * unit;
        if (has->input_count != inputs || has->output_count != outputs)
            ADD_DIFFERENCE(comparison, "%s has %u inputs and %u outputs in table %u, and the signatures have %u and %u",
                           part, has->input_count, has->output_count, index, inputs, outputs);
        compare_masks(comparison, part, index, HONE_VIEW_INDEX, has->view, needs->view);
        for (uint32_t input = 0; input < HONE_VIEW_SCALARS; input++)
            compare_masks(comparison, part, index, input, has->reached[input], needs->reached[input]);
    }
}

static Comparison compare(Module *module, hone_policy policy) {
    Comparison comparison = {.module = module, .answer = recompute(module, policy)};
    compare_state(&comparison, "the metadata", dxil_view_state_in_metadata(module), 1);
    Literals words = NO_LITERALS;
    const bool has_psv = dxil_view_state_in_psv(module, &words);
    if (has_psv) compare_state(&comparison, "PSV0", words, 4);
    for (uint32_t i = 0; i < comparison.answer.entry_point.element_count; i++) {
        const hone_element *right = &comparison.answer.entry_point.elements[i];
        const uint32_t masks[] = {stored_element(module, i)->dynamic_mask, stored_element(module, i)->psv_dynamic_mask};
        for (uint32_t k = 0; k < 1U + has_psv; k++)
            if (masks[k] != right->dynamic_mask)
                ADD_DIFFERENCE(&comparison, "%s gives the %s %s the dynamic-index mask %u, and the code %u",
                               k ? "PSV0" : "the metadata", right->is_output ? "output" : "input", right->name,
                               masks[k], right->dynamic_mask);
    }
    return comparison;
}

static void check_state(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = module_load(context, request->input, request->size);
    if (!stores_state(module)) return;
    hone_policy policy = request->policy ? *request->policy : HONE_POLICY_DXC;
    Comparison nearest = compare(module, policy);
    if (!request->policy && nearest.differences.count) {
        const Comparison sound = compare(module, HONE_POLICY_SOUND);
        if (sound.differences.count < nearest.differences.count) nearest = sound, policy = HONE_POLICY_SOUND;
    }
    *request->check = (hone_state_check){1, policy, nearest.differences.items, nearest.differences.count};
}

hone_status hone_deps_check(hone_context *context, const void *input, size_t size, const hone_policy *policy,
                            hone_state_check *check) {
    *check = (hone_state_check){0};
    return context_run(context, check_state, &(Request){input, size, policy, check, NULL});
}

// ---- Replacing ----

static void update(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = module_load(context, request->input, request->size);
    if (!stores_state(module))
        context_fail(context, HONE_ERROR_UNSUPPORTED,
                     "only a DXIL graphics shader stores a ViewID state, from validator 1.1 on");
    const Answer answer = recompute(module, *request->policy);
    for (uint32_t i = 0; i < answer.entry_point.element_count; i++)
        stored_element(module, i)->dynamic_mask = answer.entry_point.elements[i].dynamic_mask;
    uint32_t *words = ARENA_ARRAY(module->arena, uint32_t, HONE_VIEW_STATE_WORDS);
    dxil_store_view_state(module, (Literals){words, (uint32_t)hone_view_state_serialize(answer.state, words)});
    *request->output = dxil_write(module);
}

hone_status hone_deps_update(hone_context *context, const void *input, size_t size, hone_policy policy,
                             hone_bytes *output) {
    *output = (hone_bytes){0};
    return context_run(context, update, &(Request){input, size, &policy, NULL, output});
}
