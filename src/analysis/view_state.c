#include "analysis/view_state.h"

#include <string.h>

static uint32_t mask_words(uint32_t scalars) { return (scalars + 31) / 32; }

static void start_state(hone_view_state *state, hone_stage stage, int uses_view) {
    memset(state, 0, sizeof(*state));
    state->stage = stage;
    state->uses_view = uses_view != 0;
    state->table_count = stage == HONE_STAGE_HULL || stage == HONE_STAGE_DOMAIN || stage == HONE_STAGE_MESH ? 2 : 1;
    if (stage == HONE_STAGE_GEOMETRY) state->table_count = 4;
}

static bool has_patch_inputs(hone_stage stage, uint32_t table) { return stage == HONE_STAGE_DOMAIN && table == 1; }

bool view_table_has(const hone_entry_point *entry_point, const hone_scalar *scalar, uint32_t table) {
    const hone_element *element = &entry_point->elements[scalar->element];
    const bool per_patch = element->per_patch != 0, patch_inputs = has_patch_inputs(entry_point->stage, table);
    if (scalar->packed == HONE_NONE) return false;
    if (entry_point->stage == HONE_STAGE_GEOMETRY) return !element->is_output || element->stream == table;
    return per_patch == (element->is_output ? table == 1 && !patch_inputs : patch_inputs);
}

// Returns false if a scalar lies past the end.
static bool count_scalars(const hone_entry_point *entry_point, const hone_scalar *scalars, uint32_t count,
                          uint32_t table, uint32_t *end) {
    for (uint32_t i = 0; i < count; i++)
        if (view_table_has(entry_point, &scalars[i], table) && scalars[i].packed >= *end) *end = scalars[i].packed + 1;
    return *end <= HONE_VIEW_SCALARS;
}

hone_status hone_view_state_of(const hone_entry_point *entry_point, hone_view_state *state) {
    start_state(state, entry_point->stage, entry_point->uses_view);
    for (uint32_t index = 0; index < state->table_count; index++) {
        hone_view_table *table = &state->tables[index];
        if (!count_scalars(entry_point, entry_point->inputs, entry_point->input_count, index, &table->input_count) ||
            !count_scalars(entry_point, entry_point->outputs, entry_point->output_count, index, &table->output_count)) {
            start_state(state, entry_point->stage, entry_point->uses_view);
            return HONE_ERROR_UNSUPPORTED;
        }
        const bool has_view = state->uses_view && !has_patch_inputs(state->stage, index);
        for (uint32_t output = 0; output < entry_point->output_count; output++) {
            if (!view_table_has(entry_point, &entry_point->outputs[output], index)) continue;
            const uint32_t word = entry_point->outputs[output].packed / 32,
                           bit = 1U << entry_point->outputs[output].packed % 32;
            if (has_view && hone_depends(entry_point, output, HONE_VIEW_INDEX)) table->view[word] |= bit;
            for (uint32_t input = 0; input < entry_point->input_count; input++)
                if (hone_depends(entry_point, output, input) &&
                    view_table_has(entry_point, &entry_point->inputs[input], index))
                    table->reached[entry_point->inputs[input].packed][word] |= bit;
        }
    }
    return HONE_OK;
}

// The words are the count of inputs and then, for each table, its other count, its view mask, and a mask per input.

size_t hone_view_state_serialize(const hone_view_state *state, uint32_t words[HONE_VIEW_STATE_WORDS]) {
    size_t count = 0;
    words[count++] = state->tables[0].input_count;
    for (uint32_t index = 0; index < state->table_count && index < 4; index++) {
        const hone_view_table *table = &state->tables[index];
        if (table->input_count > HONE_VIEW_SCALARS || table->output_count > HONE_VIEW_SCALARS) return 0;
        const bool patch_inputs = has_patch_inputs(state->stage, index);
        const uint32_t width = mask_words(table->output_count);
        words[count++] = patch_inputs ? table->input_count : table->output_count;
        for (uint32_t i = 0; state->uses_view && !patch_inputs && i < width; i++) words[count++] = table->view[i];
        for (uint32_t i = 0; i < table->input_count * width; i++) words[count++] = table->reached[i / width][i % width];
    }
    for (size_t i = 0; i < count; i++)
        if (words[i]) return count;
    return 0;
}

hone_status hone_view_state_deserialize(const uint32_t *words, size_t count, hone_stage stage, int uses_view,
                                        hone_view_state *state) {
    start_state(state, stage, uses_view);
    if (!count) return HONE_OK;
    size_t at = 1;
    uint32_t index = 0;
    for (; index < state->table_count && at < count; index++) {
        hone_view_table *table = &state->tables[index];
        const bool patch_inputs = has_patch_inputs(stage, index), has_view = uses_view && !patch_inputs;
        table->input_count = patch_inputs ? words[at] : words[0];
        table->output_count = patch_inputs ? words[1] : words[at];
        at++;
        if (table->input_count > HONE_VIEW_SCALARS || table->output_count > HONE_VIEW_SCALARS) break;
        const uint32_t width = mask_words(table->output_count);
        if (count - at < (table->input_count + has_view) * width) break;
        for (uint32_t i = 0; has_view && i < width; i++) table->view[i] = words[at++];
        for (uint32_t i = 0; i < table->input_count * width; i++) table->reached[i / width][i % width] = words[at++];
    }
    if (index == state->table_count && at == count) return HONE_OK;
    start_state(state, stage, uses_view);
    return HONE_ERROR_INVALID;
}
