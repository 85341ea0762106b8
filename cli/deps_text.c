// `hone deps` for people: the table, the chains of --why, and the picture.
#include "deps.h"

#include <ctype.h>
#include <string.h>

static void add_heading(Job *job, const hone_entry_point *entry_point) {
    text_format(&job->out, "%s: %s shader '", job->path, entry_point->stage_name);
    text_add_plain(&job->out, entry_point->name);
    text_add(&job->out, "'\n");
}

// What tells a scalar from one of the same name in another signature.
static void add_qualifier(Text *text, const hone_entry_point *entry_point, const hone_scalar *scalar) {
    const hone_element *element = &entry_point->elements[scalar->element];
    if (element->per_patch) text_add(text, entry_point->stage == HONE_STAGE_MESH ? " (primitive)" : " (patch)");
    if (element->stream) text_format(text, " (stream %u)", element->stream);
}

static void add_scalar(Text *text, const hone_entry_point *entry_point, const hone_scalar *scalar) {
    text_add_plain(text, scalar->name);
    add_qualifier(text, entry_point, scalar);
}

// ---- The table ----

static bool in_one_vector(const hone_scalar *first, const hone_scalar *second) {
    const size_t length = strlen(first->name);
    return first->element == second->element && first->component < second->component && length > 2 &&
           first->name[length - 2] == '.' && strlen(second->name) == length &&
           memcmp(first->name, second->name, length - 1) == 0;
}

// Components of one vector are run together, as in "view, NORMAL0.xz".
static void add_sources(Text *text, const hone_entry_point *entry_point, uint32_t output) {
    const size_t start = text->size;
    if (hone_depends(entry_point, output, HONE_VIEW_INDEX)) text_add(text, "view");
    const hone_scalar *before = NULL;
    for (uint32_t input = 0; input < entry_point->input_count; input++) {
        const hone_scalar *scalar = &entry_point->inputs[input];
        if (!hone_depends(entry_point, output, input)) continue;
        if (before && in_one_vector(before, scalar)) {
            text_add_plain(text, scalar->name + strlen(scalar->name) - 1);
        } else {
            if (before) add_qualifier(text, entry_point, before);
            text_add(text, text->size > start ? ", " : "");
            text_add_plain(text, scalar->name);
        }
        before = scalar;
    }
    if (before) add_qualifier(text, entry_point, before);
    text_add(text, text->size > start ? "\n" : "nothing\n");
}

static void add_dynamic_elements(Text *text, const hone_entry_point *entry_point) {
    for (uint32_t i = 0; i < entry_point->element_count; i++) {
        const hone_element *element = &entry_point->elements[i];
        if (!element->dynamic_mask) continue;
        text_format(text, "  the %s ", element->is_output ? "output" : "input");
        text_add_plain(text, element->name);
        text_add(text, " is indexed dynamically in .");
        for (unsigned component = 0; component < 4; component++)
            text_add_bytes(text, &"xyzw"[component], element -> dynamic_mask >> component & 1);
        text_add(text, "\n");
    }
}

void format_deps_text(Job *job, const hone_deps *deps, bool among_others) {
    enum { WIDEST_COLUMN = 48 };
    (void)among_others;
    if (!deps->entry_point_count) text_format(&job->out, "%s: no entry points\n", job->path);
    Text name = {0};
    for (uint32_t i = 0; i < deps->entry_point_count; i++) {
        const hone_entry_point *entry_point = &deps->entry_points[i];
        add_heading(job, entry_point);
        if (!entry_point->output_count) text_add(&job->out, "  no outputs\n");
        size_t width = 0;
        for (uint32_t k = 0; k < 2 * entry_point->output_count; k++) { // once to measure
            const uint32_t output = k % entry_point->output_count;
            name.size = 0;
            add_scalar(&name, entry_point, &entry_point->outputs[output]);
            if (name.size > width && name.size <= WIDEST_COLUMN) width = name.size;
            if (k == output) continue;
            text_format(&job->out, "  %-*s <- ", (int)width, name.size ? name.data : "");
            add_sources(&job->out, entry_point, output);
        }
        add_dynamic_elements(&job->out, entry_point);
    }
    text_free(&name);
}

// ---- --why ----

static const char *without_prefix(const char *name) {
    static const char *const prefixes[] = {"in.var.", "out.var.", "sv_", "gl_"};
    for (size_t i = 0; i < sizeof(prefixes) / sizeof(prefixes[0]); i++) {
        size_t length = 0;
        while (prefixes[i][length] && prefixes[i][length] == tolower((unsigned char)name[length])) length++;
        if (!prefixes[i][length]) name += length;
    }
    return name;
}

// Case does not count, nor does a compiler's prefix or a semantic index of 0. A name may stop before a member or
// component.
static bool name_matches(const char *name, const char *wanted) {
    name = without_prefix(name);
    wanted = without_prefix(wanted);
    const char *start = name;
    for (; *wanted && tolower((unsigned char)*name) == tolower((unsigned char)*wanted); name++) wanted++;
    const bool after_letter = name > start && !isdigit((unsigned char)name[-1]);
    if (after_letter && *name == '0' && (!name[1] || name[1] == '.')) name++;
    if (after_letter && *wanted == '0' && (!wanted[1] || wanted[1] == '.')) wanted++;
    for (; *wanted && tolower((unsigned char)*name) == tolower((unsigned char)*wanted); name++) wanted++;
    return !*wanted && (!*name || *name == '.' || *name == '[');
}

static void add_chain(Job *job, const hone_chain *chain) {
    enum { STEPS_AT_EACH_END = 20 };
    Text *text = &job->out;
    if (!chain->step_count) text_add(text, "    it is copied as it is\n");
    if (chain->only_dxc) text_add(text, "    only by DXC's rules; the sound policy keeps what DXC reports\n");
    for (uint32_t i = 0; i < chain->step_count; i++) {
        if (i == STEPS_AT_EACH_END && chain->step_count > 2 * STEPS_AT_EACH_END + 1) {
            text_format(text, "    ... %u more steps\n", chain->step_count - 2 * STEPS_AT_EACH_END);
            i = chain->step_count - STEPS_AT_EACH_END;
        }
        const hone_step *step = &chain->steps[i];
        text_add(text, "    ");
        text_add_place(text, base_name(job->path), &step->place);
        text_format(text, ": %s\n", step_clause(step->kind));
        text_add_quote(text, &step->place, false);
    }
}

static bool source_matches(const hone_entry_point *entry_point, uint32_t input, const char *wanted) {
    return !wanted || name_matches(input == HONE_VIEW_INDEX ? "view" : entry_point->inputs[input].name, wanted);
}

static void explain_output(Job *job, const hone_deps *deps, uint32_t index, uint32_t output, const char *source) {
    const hone_entry_point *entry_point = &deps->entry_points[index];
    bool depends = false;
    FOR_SOURCES(input, entry_point) {
        hone_chain chain;
        if (!hone_depends(entry_point, output, input) || !source_matches(entry_point, input, source)) continue;
        if (!job_check(job, hone_deps_why(job->context, deps, index, output, input, &chain))) return;
        depends = true;
        text_add(&job->out, "  ");
        add_scalar(&job->out, entry_point, &entry_point->outputs[output]);
        text_add(&job->out, input == HONE_VIEW_INDEX ? " depends on the view index" : " depends on ");
        if (input != HONE_VIEW_INDEX) add_scalar(&job->out, entry_point, &entry_point->inputs[input]);
        text_add(&job->out, ":\n");
        add_chain(job, &chain);
    }
    if (depends) return;
    text_add(&job->out, "  ");
    add_scalar(&job->out, entry_point, &entry_point->outputs[output]);
    text_format(&job->out, " does not depend on %s\n", source ? source : "the view index or any input");
}

void explain_outputs(Job *job, const hone_deps *deps, const char *output, const char *source) {
    bool has_output = false, has_source = false;
    for (uint32_t i = 0; i < deps->entry_point_count; i++) {
        const hone_entry_point *entry_point = &deps->entry_points[i];
        bool is_known = false, has_heading = false;
        FOR_SOURCES(input, entry_point) is_known |= source_matches(entry_point, input, source);
        for (uint32_t k = 0; k < entry_point->output_count && job->status != EXIT_ERROR; k++) {
            if (!name_matches(entry_point->outputs[k].name, output)) continue;
            has_output = true;
            if (!is_known) break;
            if (!has_heading) add_heading(job, entry_point);
            has_source = has_heading = true;
            explain_output(job, deps, i, k, source);
        }
    }
    if (has_source) return;
    text_format(&job->err, "%s: error: no %s is named '%s'; `hone deps` without --why shows the names\n", job->path,
                has_output ? "input" : "output", has_output ? source : output);
    job->status = EXIT_ERROR;
}

// ---- The picture ----

static bool is_used(const hone_entry_point *entry_point, uint32_t input) {
    for (uint32_t output = 0; output < entry_point->output_count; output++)
        if (hone_depends(entry_point, output, input)) return true;
    return false;
}

static void add_dot_node(Text *text, const hone_entry_point *entry_point, uint32_t index, const hone_scalar *scalar,
                         const char *style) {
    const bool is_output = entry_point->elements[scalar->element].is_output;
    text_format(text, "    e%u_%s%td [label=\"", index, is_output ? "out" : "in",
                scalar - (is_output ? entry_point->outputs : entry_point->inputs));
    text_add_dot(text, scalar->name);
    add_qualifier(text, entry_point, scalar);
    text_format(text, "\"%s];\n", style);
}

#define VIEW_STYLE ", style=\"rounded,filled\", fillcolor=\"#ffd9b3\""

void format_deps_dot(Job *job, const hone_deps *deps, bool among_others) {
    (void)among_others;
    Text *text = &job->out;
    text_add(text, "digraph deps {\n  rankdir=LR; ranksep=2; nodesep=0.1; splines=false; fontname=Helvetica;\n"
                   "  node [shape=box, style=rounded, height=0.3, fontname=Helvetica];\n"
                   "  edge [color=\"#777777\", arrowsize=0.6, tailport=e, headport=w];\n");
    for (uint32_t i = 0; i < deps->entry_point_count; i++) {
        const hone_entry_point *entry_point = &deps->entry_points[i];
        text_format(text, "  subgraph cluster_%u {\n    label=\"", i);
        text_add_dot(text, job->path);
        text_format(text, ": %s shader '", entry_point->stage_name);
        text_add_dot(text, entry_point->name);
        text_add(text, "'\";\n");
        if (is_used(entry_point, HONE_VIEW_INDEX))
            text_format(text, "    e%u_view [label=\"view index\"" VIEW_STYLE "];\n", i);
        for (uint32_t input = 0; input < entry_point->input_count; input++)
            add_dot_node(text, entry_point, i, &entry_point->inputs[input],
                         is_used(entry_point, input) ? "" : ", color=gray, fontcolor=gray");
        for (uint32_t output = 0; output < entry_point->output_count; output++) {
            const bool on_view = hone_depends(entry_point, output, HONE_VIEW_INDEX);
            add_dot_node(text, entry_point, i, &entry_point->outputs[output], on_view ? VIEW_STYLE : "");
            if (on_view) text_format(text, "    e%u_view -> e%u_out%u [color=\"#d95f02\"];\n", i, i, output);
            for (uint32_t input = 0; input < entry_point->input_count; input++)
                if (hone_depends(entry_point, output, input))
                    text_format(text, "    e%u_in%u -> e%u_out%u;\n", i, input, i, output);
        }
        text_add(text, "    { rank=same;"); // an output that depends on nothing stands with the others
        for (uint32_t output = 0; output < entry_point->output_count; output++)
            text_format(text, " e%u_out%u;", i, output);
        text_add(text, " }\n  }\n");
    }
    text_add(text, "}\n");
}
