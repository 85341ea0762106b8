#include "analysis/quads.h"

#include "analysis/explain.h"
#include "analysis/flow.h"
#include "ir/annotations.h"

#include <stdlib.h>

// The graph of one entry point or exported function, searched from the origin.
typedef struct Search {
    const Survey *survey;
    Probes probes;
    const uint32_t *via; // for each node that depends on the origin, the next one on the way there
    uint32_t *causes;    // what first_cause has found
} Search;

typedef struct Visitor {
    Module *module;
    const Queries *queries;
    Question question;
    bool wants_results;
    void (*visit)(const struct Visitor *visitor, const Search *search);
    void *data;
} Visitor;

// Is there an instruction for each bit of `wanted`? Most shaders have no wave operation, and need no graph.
static bool module_does(const Module *module, const Queries *queries, uint32_t wanted) {
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const BlockVector blocks = module->functions.items[i]->order;
        for (uint32_t k = 0; k < blocks.count; k++) {
            for (const Inst *inst = blocks.items[k]->first; inst; inst = inst->next) {
                if (inst->op != OpLoad && inst->op != OpStore) wanted &= ~queries->does(module, inst);
                if (!wanted) return true;
            }
        }
    }
    return false;
}

// Searching back from the gradients meets few nodes, and searching on from the origin needs all edges turned round.
static bool has_finding(Graph *graph, Probes probes, Question question) {
    const uint32_t any = graph_add(graph, NULL, ROLE_LINK, 1);
    for (uint32_t i = 0; i < probes.gradients.count; i++) {
        graph_link(graph, any, probes.gradients.items[i].control);
        if (question == QUESTION_WAVE) graph_link(graph, any, probes.gradients.items[i].value);
    }
    return graph_search(graph, any)[probes.origin] != NO_NODE;
}

static void search_root(const Visitor *visitor, Interface interface) {
    const ArenaMark mark = arena_mark(visitor->module->scratch);
    Survey survey = survey_create(visitor->module, visitor->queries, &interface);
    Search search = {.survey = &survey, .probes = flow_build(&survey, visitor->question, visitor->wants_results)};
    if (visitor->wants_results || has_finding(&survey.graph, search.probes, visitor->question)) {
        const Graph reversed = graph_reversed(&survey.graph);
        search.via = graph_search(&reversed, search.probes.origin);
        search.causes = ARENA_ZEROED(visitor->module->scratch, uint32_t, reversed.nodes.count);
        visitor->visit(visitor, &search);
    }
    arena_release(visitor->module->scratch, mark);
}

static void search_roots(const Visitor *visitor) {
    Module *module = visitor->module;
    for (uint32_t i = 0, count = visitor->queries->entry_count(module); i < count; i++)
        search_root(visitor, visitor->queries->interface(module, i));
    for (uint32_t i = 0; i < module->functions.count; i++) {
        Function *function = module->functions.items[i];
        if (function->entry && !function->is_entry_point && visitor->queries->is_exported(module, function))
            search_root(visitor, (Interface){.stage = HONE_STAGE_OTHER, .roots = {function}});
    }
}

// ---- Every instruction ----

static void note_flags(const Visitor *visitor, const Search *search) {
    uint8_t *flags = visitor->data;
    for (uint32_t i = 0; i < search->probes.results.count; i++) {
        const Probe probe = search->probes.results.items[i];
        const uint8_t control = search->via[probe.control] ? HONE_WAVE_CONTROL : 0;
        if (probe.inst->id) flags[probe.inst->id] |= control | (search->via[probe.value] ? HONE_WAVE_VALUE : 0);
        if (probe.inst->op != OpFunctionParameter) flags[probe.inst->block->label->id] |= control;
    }
}

hone_wave_map quads_wave_map(Module *module, const Queries *queries) {
    uint8_t *flags = ARENA_ZEROED(module->arena, uint8_t, module->next_id);
    if (module_does(module, queries, DOES_WAVE))
        search_roots(&(Visitor){module, queries, QUESTION_WAVE, true, note_flags, flags});
    return (hone_wave_map){flags, module->next_id};
}

// ---- Gradients ----

typedef struct Linter {
    Explainer explainer;
    VECTOR(hone_finding) findings;
    uint8_t *reported; // by id: a gradient is reported for its first call site and check only
} Linter;

// The node next to the origin on the way there from `node`.
static uint32_t first_cause(const Search *search, uint32_t node) {
    uint32_t cause = node;
    while (!search->causes[cause] && search->via[cause] != search->probes.origin) cause = search->via[cause];
    const uint32_t known = cause;
    if (search->causes[known]) cause = search->causes[known];
    for (; node != known; node = search->via[node]) search->causes[node] = cause;
    return cause;
}

// A chain is cut short, or many findings along one long path would cost its square.
static hone_finding explain_finding(Linter *linter, const Search *search, const Inst *inst, uint32_t end) {
    enum { MOST_NODES = 256, MOST_STEPS = 32 };
    const Survey *survey = search->survey;
    const uint32_t cause = first_cause(search, end), input = cause - survey->sources.first;
    uint32_t nodes[MOST_NODES], first = MOST_NODES;
    for (uint32_t steps = 0; end != cause && first > 1 && steps < MOST_STEPS; end = search->via[end]) {
        nodes[--first] = end;
        steps += survey->graph.nodes.items[end].inst != NULL;
    }
    nodes[--first] = cause;
    hone_finding finding = {
        .gradient = explain_place(&linter->explainer, inst),
        .input = input < survey->interface->inputs.count ? survey->interface->inputs.items[input].name : NULL,
        .chain = explain_chain(&linter->explainer, &survey->graph, (Literals){nodes + first, MOST_NODES - first})};
    finding.chain.has_gap = end != cause;
    return finding;
}

static void note_findings(const Visitor *visitor, const Search *search) {
    Linter *linter = visitor->data;
    const bool is_wave = visitor->question == QUESTION_WAVE;
    for (uint32_t i = 0; i < search->probes.gradients.count; i++) {
        const Probe probe = search->probes.gradients.items[i];
        const bool by_operand = is_wave && search->via[probe.value] && !search->via[probe.control];
        if ((!by_operand && !search->via[probe.control]) || linter->reported[probe.inst->id]) continue;
        linter->reported[probe.inst->id] = probe.inst->id != 0;
        hone_finding finding = explain_finding(linter, search, probe.inst, by_operand ? probe.value : probe.control);
        finding.check = is_wave ? HONE_CHECK_WAVE_GRADIENT : HONE_CHECK_DIVERGENT_GRADIENT;
        if (by_operand)
            finding.operand =
                visitor->queries->gradient(visitor->module, probe.inst).of_coordinate ? "coordinate" : "argument";
        VECTOR_PUSH(visitor->module->arena, linter->findings, finding);
    }
}

static int compare_numbers(uint32_t a, uint32_t b) { return (a > b) - (a < b); }

// Findings that are equal in this are copies of one gradient, or the scalars and directions that it was split into.
static int compare_lines(const hone_place *a, const hone_place *b) {
    if (!a->file != !b->file) return a->file ? -1 : 1;
    if (!a->file) return a->id != b->id ? compare_numbers(a->id, b->id) : compare_numbers(a->block, b->block);
    const int files = strcmp(a->file, b->file);
    if (files) return files;
    return a->line != b->line ? compare_numbers(a->line, b->line) : compare_numbers(a->column, b->column);
}

static int compare_findings(const void *left, const void *right) {
    const hone_finding *a = left, *b = right;
    const int lines = compare_lines(&a->gradient, &b->gradient);
    if (lines) return lines;
    return a->check != b->check ? compare_numbers(a->check, b->check) : compare_numbers(a->gradient.id, b->gradient.id);
}

hone_findings quads_lint(Module *module, const Queries *queries, unsigned checks) {
    (void)queries->entry_count(module); // a module that cannot be analysed is not clean
    Linter linter = {.explainer = {.module = module, .queries = queries},
                     .reported = ARENA_ZEROED(module->arena, uint8_t, module->next_id)};
    if (checks & HONE_CHECK_WAVE_GRADIENT && module_does(module, queries, DOES_WAVE | DOES_GRADIENT))
        search_roots(&(Visitor){module, queries, QUESTION_WAVE, false, note_findings, &linter});
    if (checks & HONE_CHECK_DIVERGENT_GRADIENT && module_does(module, queries, DOES_GRADIENT))
        search_roots(&(Visitor){module, queries, QUESTION_QUAD, false, note_findings, &linter});
    hone_finding *items = linter.findings.items;
    if (items) qsort(items, linter.findings.count, sizeof(*items), compare_findings);
    uint32_t kept = 0;
    for (uint32_t i = 0; items && i < linter.findings.count; i++)
        if (!kept || compare_lines(&items[kept - 1].gradient, &items[i].gradient)) items[kept++] = items[i];
    return (hone_findings){items, kept};
}
