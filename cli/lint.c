// `hone lint`
#include "lint.h"

#include <stdlib.h>
#include <string.h>

const Check checks[CHECK_COUNT] = {
    {HONE_CHECK_WAVE_GRADIENT, "wave-gradient",
     "A gradient's operand, or whether it runs, depends on a wave operation."},
    {HONE_CHECK_DIVERGENT_GRADIENT, "divergent-gradient",
     "A gradient is under control flow that can differ within a quad."},
};

void add_finding_message(Text *text, const hone_finding *finding) {
    const bool is_wave = finding->check == HONE_CHECK_WAVE_GRADIENT;
    if (is_wave && !finding->operand) text_add(text, "whether ");
    text_add_plain(text, finding->gradient.operation);
    if (finding->operand) text_format(text, "'s %s", finding->operand);
    if (is_wave && !finding->operand) text_add(text, " runs");
    text_add(text, is_wave ? " depends on a wave operation" : " is under control flow that can differ within a quad");
}

void add_step_message(Text *text, const hone_finding *finding, uint32_t step) {
    if (!step && !finding->input) {
        text_add(text, finding->check == HONE_CHECK_WAVE_GRADIENT ? "the wave operation is here"
                                                                  : "this can differ within a quad");
        return;
    }
    if (!step) {
        text_add(text, "the input ");
        text_add_plain(text, finding->input);
        text_add(text, " can differ within a quad, and ");
    }
    if (finding->chain.has_gap && step == !finding->input) text_add(text, "after more steps ");
    text_add(text, step_clause(finding->chain.steps[step].kind));
}

const char *finding_remedy(const hone_finding *finding) {
    if (finding->operand)
        return "take gradients of a value from before the wave operation, and sample with those or with an explicit "
               "level";
    return "take gradients before the branch or loop, and inside it sample with those or with an explicit level";
}

// ---- Text ----

static void start_line(Job *job, const hone_place *place, bool is_warning, bool colour) {
    text_add(&job->out, colour ? "\x1b[1m" : "");
    text_add_place(&job->out, job->path, place);
    if (colour)
        text_add(&job->out, is_warning ? ": \x1b[35mwarning:\x1b[0m " : ": \x1b[36mnote:\x1b[0m ");
    else
        text_add(&job->out, is_warning ? ": warning: " : ": note: ");
}

static void add_finding(Job *job, const hone_finding *finding, bool colour) {
    start_line(job, &finding->gradient, true, colour);
    add_finding_message(&job->out, finding);
    text_format(&job->out, " [%s]\n", check_of(finding)->name);
    text_add_quote(&job->out, &finding->gradient, colour);
    for (uint32_t i = 0; i < finding->chain.step_count; i++) {
        start_line(job, &finding->chain.steps[i].place, false, colour);
        add_step_message(&job->out, finding, i);
        text_add(&job->out, "\n");
        text_add_quote(&job->out, &finding->chain.steps[i].place, colour);
    }
    start_line(job, &finding->gradient, false, colour);
    text_format(&job->out, "%s\n", finding_remedy(finding));
}

// ---- The command ----

typedef struct Request {
    unsigned checks;
    bool colour, among_others;
    const LintDocument *format; // NULL for text
    void *document;
} Request;

static void lint_file(Job *job, const void *user) {
    const Request *request = user;
    hone_findings findings;
    if (!job_check(job, hone_lint(job->context, job->bytes.data, job->bytes.size, request->checks, &findings)) ||
        !findings.count)
        return;
    job->status = EXIT_FINDINGS;
    if (request->format) {
        job->result = request->format->describe(job, findings);
        return;
    }
    if (request->among_others && findings.items[0].gradient.file) text_format(&job->out, "In %s:\n", job->path);
    for (uint32_t i = 0; i < findings.count; i++) add_finding(job, &findings.items[i], request->colour);
}

static void gather_file(Job *job, void *user) {
    Request *request = user;
    if (request->format) request->format->gather(job, &request->document);
}

static int run_lint(const Arguments *arguments) {
    static const LintDocument *const formats[] = {NULL, WITH_JSON(&lint_json), WITH_JSON(&lint_sarif)};
    const char *no_colour = getenv("NO_COLOR");
    Request request = {.checks = HONE_CHECK_WAVE_GRADIENT,
                       .colour = is_terminal(stdout) && !(no_colour && *no_colour),
                       .format = formats[option_choice(arguments, "format")]};
    for (const Given *given = arguments->given; given < arguments->given + arguments->given_count; given++) {
        const unsigned bit = checks[strcmp(given->value, checks[0].name) != 0].bit;
        if (strcmp(given->option->name, "enable") == 0) request.checks |= bit;
        if (strcmp(given->option->name, "disable") == 0) request.checks &= ~bit;
    }
    if (!request.checks) return usage_error(arguments, "every check is disabled");
    Inputs inputs = inputs_collect(arguments, NULL);
    request.among_others = !inputs.one_file;
    const int status = batch_run(&(Batch){lint_file, gather_file, &request}, arguments, &inputs);
    if (request.document) request.format->print(request.document);
    inputs_free(&inputs);
    return status;
}

static const Option options[] = {
    {"format", 0, "text|json|sarif", "as a compiler's warnings, for programs, or as SARIF 2.1.0"},
    {"enable", 0, "divergent-gradient|wave-gradient", "run this check too"},
    {"disable", 0, "wave-gradient|divergent-gradient", "leave this check out"},
    JOBS_OPTION,
    {0},
};

const Command lint_command = {
    .name = "lint",
    .summary = "Find gradients that depend on wave operations or on divergent control flow",
    .usage = "[OPTION...] PATH...",
    .details = "A PATH is a SPIR-V or DXIL file, a folder, or @LIST for a file with a path on each line. The check\n"
               "wave-gradient is on unless it is disabled, and divergent-gradient is off unless it is enabled.",
    .options = options,
    .run = run_lint,
};
