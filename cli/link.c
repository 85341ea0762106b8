// `hone link`: the stages of one pipeline, optimised together.
#include "link.h"

#include "report.h"

#include <stdlib.h>

static void print_link_text(const Inputs *inputs, const hone_link_result *result) {
    for (size_t i = 0; i < inputs->count; i++) {
        const hone_linked_stage *stage = &result->stages[i];
        if (stage->before.components)
            printf("%s: outputs of the %s stage: components %u -> %u, locations %u -> %u\n", inputs->items[i].name,
                   stage->stage, stage->before.components, stage->after.components, stage->before.locations,
                   stage->after.locations);
    }
    for (const hone_unused *unused = result->unused; unused < result->unused + result->unused_count; unused++) {
        if (!unused->is_attribute && !unused->by_linking) continue; // a shared header may declare hundreds
        if (unused->is_attribute)
            printf("unused attribute: location %u", unused->location);
        else
            printf("unused descriptor: set %u, binding %u", unused->set, unused->binding);
        Text name = {0};
        text_add_plain(&name, unused->name);
        if (name.size) printf(" '%s'", name.data);
        text_free(&name);
        puts(unused->by_linking ? "" : " (even without linking)");
    }
}

static void (*const printers[])(const Inputs *, const hone_link_result *) = {print_link_text,
                                                                             WITH_JSON(print_link_json), NULL};

static bool read_stages(Job *job, const Inputs *inputs, Text *contents, hone_bytes *modules) {
    const size_t limit = hone_context_limits(job->context)->input_bytes;
    for (size_t i = 0; i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        if (job_check_file(job, input->path, "cannot link", input->problem))
            job_check_file(job, input->path, "cannot read", read_file(input->path, &input->info, limit, &contents[i]));
        modules[i] = (hone_bytes){contents[i].data, contents[i].size};
    }
    return job->status == EXIT_CLEAN;
}

// Half of a linked pipeline is of no use, so a failure puts back the files that have been replaced.
static void write_stages(Job *job, const char *folder, const Inputs *inputs, const hone_link_result *result) {
    Text path = {0}, *previous = allocate_array(inputs->count, sizeof(*previous));
    size_t written = 0;
    for (; written < inputs->count; written++) {
        const char *name = inputs->items[written].name;
        join_path(&path, folder, name);
        FileInfo info;
        if (!file_info(path.data, &info) && info.kind == FILE_REGULAR &&
            read_file(path.data, &info, hone_context_limits(job->context)->input_bytes, &previous[written]))
            text_free(&previous[written]);
        const char *problem = write_file_under(folder, name, result->stages[written].module, &path);
        if (!job_check_file(job, path.data, "cannot write", problem)) break;
    }
    for (size_t i = 0; i < inputs->count; i++) {
        join_path(&path, folder, inputs->items[i].name);
        if (job->status != EXIT_CLEAN && i < written && previous[i].data)
            job_check_file(job, path.data, "cannot restore",
                           write_file(path.data, (hone_bytes){previous[i].data, previous[i].size}));
        text_free(&previous[i]);
    }
    free(previous);
    text_free(&path);
}

static void link_files(Job *job, const Arguments *arguments, const Inputs *inputs, const hone_bytes *modules) {
    hone_link_result result;
    const uint32_t flags = option_value(arguments, "pack") ? HONE_LINK_PACK : 0;
    const hone_status status = hone_link(job->context, modules, inputs->count, arguments->options, flags, &result);
    job->path = inputs->items[result.failed].path;
    if (!job_check(job, status)) return;
    write_stages(job, option_value(arguments, "out-dir"), inputs, &result);
    const int format = option_choice(arguments, "format");
    if (job->status == EXIT_CLEAN && printers[format]) printers[format](inputs, &result);
}

static int run_link(const Arguments *arguments) {
    const char *folder = option_value(arguments, "out-dir");
    if (!folder) return usage_error(arguments, "give --out-dir DIR");
    if (!arguments->path_count) return usage_error(arguments, "no input files");
    Inputs inputs = inputs_collect(arguments, folder);
    inputs_check_outputs(&inputs, folder);
    Text *contents = allocate_array(inputs.count, sizeof(*contents));
    hone_bytes *modules = allocate_array(inputs.count, sizeof(*modules));
    Job job = {.context = must_have(hone_context_create(NULL))};
    if (!inputs.count)
        job.status = usage_error(arguments, "no input files");
    else if (read_stages(&job, &inputs, contents, modules))
        link_files(&job, arguments, &inputs, modules);
    text_print(&job.err, stderr);

    text_free(&job.err);
    hone_context_destroy(job.context);
    for (size_t i = 0; i < inputs.count; i++) text_free(&contents[i]);
    free(contents);
    free(modules);
    inputs_free(&inputs);
    return job.status;
}

static const Option options[] = {
    {"out-dir", 0, "DIR", "write each stage to DIR, under its own name"},
    {"pack", 0, NULL, "move the varyings that are left into fewer locations"},
    {"format", 0, "text|json|none", "of the report on varyings, attributes and descriptors"},
    {0},
};

const Command link_command = {
    .name = "link",
    .summary = "Optimise the stages of one pipeline together",
    .usage = "[FLAG...] [--pack] --out-dir DIR FILE FILE...",
    .details = "The FILEs are the SPIR-V stages of one graphics pipeline, in any order. -O is implied. The outputs\n"
               "work only with each other.",
    .options = options,
    .takes_optimizer_flags = true,
    .run = run_link,
};
