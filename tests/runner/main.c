/* Reads one job per line of JSON from standard input; tests/execution.py writes them, and explains the fields. For
 * each side that has run it prints a line with its times, and then a line with the comparison or with the reason why
 * the job cannot run. If the driver crashes or hangs, the lines so far tell which side did it. */
#define _POSIX_C_SOURCE 200809L
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "runner.h"

static jmp_buf give_up;

static void print_line(json_t *value) {
    json_dumpf(value, stdout, JSON_COMPACT);
    json_decref(value);
    puts("");
    fflush(stdout);
}

void cannot_run(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(json_pack("{so}", "reason", json_vsprintf(format, arguments)));
    va_end(arguments);
    longjmp(give_up, 1);
}

static void read_side(Side *side, json_t *description) {
    json_t *paths;
    json_error_t error;
    if (json_unpack_ex(description, &error, 0, "{so so si si}", "modules", &paths, "spec", &side->specialisation,
                       "views", &side->views, "changed", &side->changed))
        cannot_run("bad job: %s", error.text);
    side->stage_count = (uint32_t)json_array_size(paths);
    if (side->stage_count > MAX_STAGES || side->views >> MAX_VIEWS) cannot_run("too many stages or views");
    for (uint32_t i = 0; i < side->stage_count; i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (!path || !module_index(&side->stages[i], read_words(path)))
            cannot_run("%s is not a SPIR-V module with an entry point", path ? path : "a stage");
    }
}

static void run_job(json_t *description) {
    Job *job = NEW(Job, 1);
    json_t *sides[2];
    json_int_t seed, integers;
    json_error_t error;
    int dump;
    if (json_unpack_ex(description, &error, 0, "{s[oo] sI sI sF s[iii] s[ii] so sb}", "sides", &sides[0], &sides[1],
                       "seed", &seed, "integers", &integers, "tolerance", &job->tolerance, "groups", &job->groups[0],
                       &job->groups[1], &job->groups[2], "extent", &job->extent[0], &job->extent[1], "buffers",
                       &job->contents, "dump", &dump))
        cannot_run("bad job: %s", error.text);
    job->seed = (Seed){(uint64_t)seed, MAX((uint32_t)integers, 1)};
    for (int i = 0; i < 2; i++) read_side(&job->sides[i], sides[i]);
    if (!job->sides[0].stage_count) cannot_run("no module");
    reflect(job);

    Bindings *bindings = NEW(Bindings, 1);
    Outputs outputs[2] = {0};
    create_bindings(job, bindings);
    for (int i = 0; i < 2; i++) {
        Side *side = &job->sides[i];
        if (!side->stage_count) { /* a single run has no second side */
            outputs[i] = outputs[0];
            continue;
        }
        upload(job, side, bindings);
        execute(job, side, bindings);
        outputs[i] = download(job, side, bindings);
        print_line(json_pack("{sf sf so*}", "compile_seconds", side->compile_seconds, "run_seconds", side->run_seconds,
                             "outputs", dump ? dump_outputs(outputs[i]) : NULL));
    }
    json_t *report = json_object();
    compare(report, outputs[0], outputs[1], job->tolerance);
    print_line(report);
}

static void try_job(json_t *description) {
    if (!setjmp(give_up)) run_job(description);
    release_objects();
    pool_release();
}

int main(void) {
    open_device();
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        json_t *description = json_loads(line, 0, NULL);
        try_job(description);
        json_decref(description);
    }
    free(line);
    return 0;
}
