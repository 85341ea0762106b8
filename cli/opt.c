// `hone opt`: one module to one file, or a batch to a folder.
#include "opt.h"

#include <inttypes.h>
#include <string.h>

typedef struct Request {
    const hone_options *options;
    const char *output, *out_folder; // one is NULL
    Stats stats;
} Request;

static void optimize_file(Job *job, const void *user) {
    const Request *request = user;
    hone_bytes result;
    if (!job_check(job, hone_optimize(job->context, job->bytes.data, job->bytes.size, request->options, &result)))
        return;
    job->tally = result.size;
    if (request->output) {
        job_check_file(job, request->output, "cannot write", write_file(request->output, result));
    } else {
        Text path = {0};
        const char *problem = write_file_under(request->out_folder, job->input->name, result, &path);
        job_check_file(job, path.data, "cannot write", problem);
        text_free(&path);
    }
}

static void count_file(Job *job, void *user) {
    Stats *stats = &((Request *)user)->stats;
    stats->files++;
    if (job->status == EXIT_CLEAN) {
        stats->bytes_before += job->bytes.size;
        stats->bytes_after += job->tally;
    } else {
        string_list_add(&stats->failed_paths, job->path, strlen(job->path));
    }
}

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static void print_stats_text(const Stats *stats) {
    Text line = {0};
    text_format(&line, "%zu file%s", stats->files, plural(stats->files));
    if (stats->failed_paths.count) text_format(&line, " (%zu failed)", stats->failed_paths.count);
    text_format(&line, ", %" PRIu64 " -> %" PRIu64 " bytes", stats->bytes_before, stats->bytes_after);
    if (stats->bytes_before)
        text_format(&line, " (%+.1f%%)", 100 * ((double)stats->bytes_after / (double)stats->bytes_before - 1));
    text_format(&line, ", %.3f s", stats->seconds);
    if (stats->other_files)
        text_format(&line, "; passed over %zu other file%s", stats->other_files, plural(stats->other_files));
    text_add(&line, "\n");
    text_print(&line, stderr);
    text_free(&line);
}

enum { STATS_TEXT, STATS_JSON, STATS_NONE };
static void (*const stats_printers[])(const Stats *stats) = {print_stats_text, WITH_JSON(print_stats_json), NULL};

static int optimize_to_folder(const Batch *batch, const Arguments *arguments, Request *request) {
    Inputs inputs = inputs_collect(arguments, request->out_folder);
    inputs_check_outputs(&inputs, request->out_folder);
    request->stats.other_files = inputs.other_files;
    const int status = batch_run(batch, arguments, &inputs);
    inputs_free(&inputs);
    return status;
}

static int run_opt(const Arguments *arguments) {
    Request request = {.options = arguments->options,
                       .output = option_value(arguments, "output"),
                       .out_folder = option_value(arguments, "out-dir")};
    const bool wants_stats = request.out_folder || option_value(arguments, "stats");
    const int stats = wants_stats ? option_choice(arguments, "stats") : STATS_NONE;
    if (!request.output == !request.out_folder) return usage_error(arguments, "give either -o FILE or --out-dir DIR");
    if (request.output && arguments->path_count > 1)
        return usage_error(arguments, "-o takes one input, but '%s' and '%s' are given; use --out-dir for several",
                           arguments->paths[0], arguments->paths[1]);
    if (request.output && is_standard_stream(request.output) && stats == STATS_JSON)
        return usage_error(arguments, "-o - and --stats=json both need standard output");
    if (option_value(arguments, "jobs") && !thread_count(arguments)) return EXIT_ERROR;

    const double start = seconds_now();
    const Batch batch = {optimize_file, count_file, &request};
    const int status = request.output ? batch_run_file(&batch, arguments->path_count ? arguments->paths[0] : "-")
                                      : optimize_to_folder(&batch, arguments, &request);
    request.stats.seconds = seconds_now() - start;
    if (request.stats.files && stats_printers[stats]) stats_printers[stats](&request.stats);
    string_list_free(&request.stats.failed_paths);
    return status;
}

static const Option options[] = {
    {"output", 'o', "FILE", "write the module to FILE, which may be the input"},
    {"out-dir", 0, "DIR", "write each module below DIR, under its own name"},
    JOBS_OPTION,
    {"stats", 0, "[text|json|none]", "report files, bytes and time (default: text for a batch)"},
    {0},
};

const Command opt_command = {
    .name = "opt",
    .summary = "Optimise or legalise shaders, with the flags of spirv-opt",
    .usage = "[FLAG...] [FILE] -o FILE\n       hone opt [FLAG...] --out-dir DIR PATH...",
    .details = "A FILE of - is a standard stream. A PATH is a file, a folder, or @LIST for a file with a path on\n"
               "each line. With no flag, the module is copied with its meaning unchanged.",
    .options = options,
    .takes_optimizer_flags = true,
    .run = run_opt,
};
