// `hone deps`
#include "deps.h"

#include <string.h>

enum { FORMAT_TEXT, FORMAT_JSON };
static DepsFormat *const formats[] = {format_deps_text, WITH_JSON(format_deps_json), format_deps_sets,
                                      format_deps_words, format_deps_dot};

typedef struct Request {
    hone_policy policy;
    bool has_policy, checks, reports, among_others, in_array;
    DepsFormat *format;
    const char *why, *from, *output;
    size_t listed; // modules in the JSON array so far
} Request;

static void check_file(Job *job, const Request *request) {
    hone_state_check check;
    const hone_policy *policy = request->has_policy ? &request->policy : NULL;
    if (!job_check(job, hone_deps_check(job->context, job->bytes.data, job->bytes.size, policy, &check))) return;
    Text *text = request->reports ? &job->err : &job->out;
    const char *name = check.policy == HONE_POLICY_DXC ? "dxc" : "sound";
    if (!check.applies)
        text_format(text,
                    "%s: nothing to check: only a DXIL graphics shader stores a ViewID state, from validator 1.1 on\n",
                    job->path);
    else if (!check.difference_count)
        text_format(text, "%s: the stored state is right for the %s policy\n", job->path, name);
    else if (policy)
        text_format(text, "%s: the stored state is wrong for the %s policy:\n", job->path, name);
    else
        text_format(text, "%s: the stored state is wrong for both policies; against %s:\n", job->path, name);
    for (uint32_t i = 0; i < check.difference_count; i++) {
        text_add(text, "  ");
        text_add_plain(text, check.differences[i]);
        text_add(text, "\n");
        job->status = EXIT_FINDINGS;
    }
}

static void analyse_file(Job *job, const void *user) {
    const Request *request = user;
    if (request->checks) check_file(job, request);
    if (!request->reports || job->status == EXIT_ERROR) return;
    const hone_deps *deps = NULL;
    if (!job_check(job, hone_deps_compute(job->context, job->bytes.data, job->bytes.size, request->policy,
                                          request->why != NULL, &deps)))
        return;
    if (request->why)
        explain_outputs(job, deps, request->why, request->from);
    else
        request->format(job, deps, request->among_others);
}

static void update_file(Job *job, const void *user) {
    const Request *request = user;
    hone_bytes updated;
    if (job_check(job, hone_deps_update(job->context, job->bytes.data, job->bytes.size, request->policy, &updated)))
        job_check_file(job, request->output, "cannot write", write_file(request->output, updated));
}

static void separate_modules(Job *job, void *user) {
    Request *request = user;
    if (request->in_array && job->out.size) (void)fputs(request->listed++ ? ",\n" : "[\n", stdout);
}

static int run_deps(const Arguments *arguments) {
    const int format = option_choice(arguments, "format");
    Request request = {.policy = option_choice(arguments, "policy") ? HONE_POLICY_DXC : HONE_POLICY_SOUND,
                       .has_policy = option_value(arguments, "policy"),
                       .checks = option_value(arguments, "check"),
                       .format = formats[format],
                       .why = option_value(arguments, "why"),
                       .from = option_value(arguments, "from"),
                       .output = option_value(arguments, "output")};
    request.reports = !request.checks || request.why || format != FORMAT_TEXT;
    if (request.from && !request.why) return usage_error(arguments, "--from goes with --why");
    if (request.why && format != FORMAT_TEXT) return usage_error(arguments, "--why has only the text format");
    if (!option_value(arguments, "update") != !request.output)
        return usage_error(arguments, "--update and -o go together");
    if (request.output) {
        if (request.checks || request.why || option_value(arguments, "format") || arguments->path_count != 1)
            return usage_error(arguments, "--update takes one input file, and no --check, --why or --format");
        return batch_run_file(&(Batch){.work = update_file, .user = &request}, arguments->paths[0]);
    }
    Inputs inputs = inputs_collect(arguments, NULL);
    request.among_others = !inputs.one_file;
    request.in_array = request.among_others && format == FORMAT_JSON && inputs.count;
    const int status = batch_run(&(Batch){analyse_file, separate_modules, &request}, arguments, &inputs);
    if (request.in_array) (void)fputs(request.listed ? "\n]\n" : "[]\n", stdout);
    inputs_free(&inputs);
    return status;
}

static const Option options[] = {
    {"policy", 0, "sound|dxc", "find every real dependence, or exactly what DXC stores"},
    {"format", 0, "text|json|sets|words|dot", "for people, for programs, DXC's two forms, or Graphviz"},
    {"why", 0, "OUTPUT", "show a shortest chain to OUTPUT from each thing that it depends on"},
    {"from", 0, "INPUT", "with --why, show only the chains from INPUT, or from 'view'"},
    {"check", 0, NULL, "compare DXIL's stored ViewID state with its code; exit 1 if it is wrong"},
    {"update", 0, NULL, "store the recomputed ViewID state in a copy of a DXIL shader"},
    {"output", 'o', "FILE", "with --update, write the shader to FILE, which may be the input"},
    JOBS_OPTION,
    {0},
};

const Command deps_command = {
    .name = "deps",
    .summary = "Show which outputs depend on the view index and on which inputs",
    .usage = "[OPTION...] PATH...\n       hone deps --update [--policy=POLICY] FILE -o FILE",
    .details = "A PATH is a SPIR-V or DXIL file, a folder, or @LIST for a file with a path on each line. OUTPUT and\n"
               "INPUT name a scalar, such as TEXCOORD1.x, or a whole variable or semantic.",
    .options = options,
    .run = run_deps,
};
