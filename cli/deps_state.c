// `hone deps` in DXC's terms: the ViewID state as its disassembler prints it, and as it is stored.
#include "deps.h"

static bool has_bit(const uint32_t *mask, uint32_t bit) { return mask[bit / 32] >> bit % 32 & 1; }

static void add_outputs_name(Text *text, const hone_view_state *state, uint32_t table) {
    if (state->stage == HONE_STAGE_GEOMETRY)
        text_format(text, "Outputs for Stream %u", table);
    else if (!table || state->stage == HONE_STAGE_DOMAIN)
        text_add(text, "Outputs");
    else
        text_add(text, state->stage == HONE_STAGE_HULL ? "PCOutputs" : "Primitive Outputs");
}

static void add_counts(Text *text, const hone_view_state *state) {
    const hone_view_table *tables = state->tables;
    text_format(text, "Number of inputs: %u", tables[0].input_count);
    if (state->stage == HONE_STAGE_GEOMETRY)
        text_format(text, ", outputs per stream: { %u, %u, %u, %u }", tables[0].output_count, tables[1].output_count,
                    tables[2].output_count, tables[3].output_count);
    else
        text_format(text, ", outputs: %u", tables[0].output_count);
    if (state->stage == HONE_STAGE_HULL) text_format(text, ", patchconst: %u", tables[1].output_count);
    if (state->stage == HONE_STAGE_DOMAIN) text_format(text, ", patchconst: %u", tables[1].input_count);
    if (state->stage == HONE_STAGE_MESH) text_format(text, ", primitive outputs: %u", tables[1].output_count);
    text_add(text, "\n");
}

static void add_view_set(Text *text, const hone_view_table *table) {
    text_add(text, " dependent on ViewId: { ");
    for (uint32_t output = 0, count = 0; output < table->output_count; output++)
        if (has_bit(table->view, output)) text_format(text, count++ ? ", %u" : "%u", output);
    text_add(text, " }\n");
}

static void add_input_sets(Text *text, const hone_view_table *table) {
    text_add(text, ":\n");
    for (uint32_t output = 0; output < table->output_count; output++) {
        uint32_t count = 0;
        for (uint32_t input = 0; input < table->input_count; input++) {
            if (!has_bit(table->reached[input], output)) continue;
            if (!count) text_format(text, "  output %u depends on inputs: { ", output);
            text_format(text, count++ ? ", %u" : "%u", input);
        }
        if (count) text_add(text, " }\n");
    }
}

static void add_sets(Text *text, const hone_view_state *state) {
    uint32_t words[HONE_VIEW_STATE_WORDS];
    if (!hone_view_state_serialize(state, words)) return;
    text_add(text, "ViewId state:\n\n");
    add_counts(text, state);
    for (uint32_t k = 0; k < 2 * state->table_count; k++) { // the view's sets, then the inputs'
        const uint32_t index = k % state->table_count;
        const bool is_view = k == index, patch_inputs = index && state->stage == HONE_STAGE_DOMAIN;
        if ((state->stage == HONE_STAGE_GEOMETRY && !state->tables[index].output_count) || (is_view && patch_inputs))
            continue;
        if (!is_view) text_format(text, "%sInputs contributing to computation of ", patch_inputs ? "PC" : "");
        add_outputs_name(text, state, index);
        (is_view ? add_view_set : add_input_sets)(text, &state->tables[index]);
    }
}

static void add_words(Text *text, const hone_view_state *state) {
    uint32_t words[HONE_VIEW_STATE_WORDS];
    const size_t count = hone_view_state_serialize(state, words);
    for (size_t i = 0; i < count; i++) text_format(text, i ? " %u" : "%u", words[i]);
    text_add(text, "\n");
}

static void add_states(Job *job, const hone_deps *deps, bool among_others,
                       void (*add)(Text *, const hone_view_state *)) {
    for (uint32_t i = 0; i < deps->entry_point_count; i++) {
        hone_view_state state;
        if (hone_view_state_of(&deps->entry_points[i], &state) != HONE_OK) {
            job_check_file(job, job->path, "cannot use DXC's form", "it has no room for a location past 31");
            return;
        }
        if (among_others || deps->entry_point_count > 1) {
            text_format(&job->out, "# %s: ", job->path);
            text_add_plain(&job->out, deps->entry_points[i].name);
            text_add(&job->out, "\n");
        }
        add(&job->out, &state);
    }
}

void format_deps_sets(Job *job, const hone_deps *deps, bool among_others) {
    add_states(job, deps, among_others, add_sets);
}

void format_deps_words(Job *job, const hone_deps *deps, bool among_others) {
    add_states(job, deps, among_others, add_words);
}
