#include "batch.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

enum { BAR_WIDTH = 30, MOST_THREADS = 1024 };
#define SECONDS_PER_FRAME 0.1

// The lock guards everything here that changes, except for a job that a thread has taken.
typedef struct Run {
    const Batch *batch;
    Job *jobs;
    Job **queue;
    bool *done;
    size_t count, taken, done_count, printed;
    int status;
    bool wants_bar, shows_bar;
    double next_frame;
} Run;

bool job_check(Job *job, hone_status status) {
    if (status == HONE_OK) return true;
    const char *message = hone_context_message(job->context);
    const bool names_line = strstr(message, ": error: ");
    if (!names_line) text_format(&job->err, "%s: error: ", job->path);
    text_add_plain(&job->err, message); // it may quote names from the shader
    text_format(&job->err, names_line ? "\n%s: note: in this module\n" : "\n", job->path);
    job->status = EXIT_ERROR;
    return false;
}

bool job_check_file(Job *job, const char *path, const char *what, const char *cause) {
    if (!cause) return true;
    text_format(&job->err, "%s: error: %s: %s\n", path, what, cause);
    job->status = EXIT_ERROR;
    return false;
}

static void do_job(const Batch *batch, Job *job, hone_context *context, Text *content) {
    const Input *input = job->input;
    if (input->problem) {
        text_format(&job->err, "%s: error: %s\n", job->path, input->problem);
        job->status = EXIT_ERROR;
        return;
    }
    const char *problem = read_file(input->path, &input->info, hone_context_limits(context)->input_bytes, content);
    if (!job_check_file(job, job->path, "cannot read", problem)) return;
    job->context = context;
    job->bytes = (hone_bytes){content->data, content->size};
    batch->work(job, batch->user);
}

static void erase_bar(Run *run) {
    if (run->shows_bar) (void)fputs("\r\x1b[K", stderr);
    run->shows_bar = false;
}

static void draw_bar(Run *run) {
    const double now = seconds_now();
    if (now < run->next_frame) return;
    run->next_frame = now + SECONDS_PER_FRAME;
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '#', run->done_count * BAR_WIDTH / run->count);
    (void)fflush(stdout);
    (void)fprintf(stderr, "\r[%-*s] %zu/%zu files", BAR_WIDTH, bar, run->done_count, run->count);
    run->shows_bar = true;
}

static void print_job(Run *run, Job *job) {
    if (run->batch->finish) run->batch->finish(job, run->batch->user);
    if (job->out.size || job->err.size) erase_bar(run);
    text_print(&job->out, stdout);
    if (job->err.size) (void)fflush(stdout); // both streams may lead to one place
    text_print(&job->err, stderr);
    text_free(&job->out);
    text_free(&job->err);
    if (job->status > run->status) run->status = job->status;
}

// Hands in `finished`, which may be NULL, and returns the next job or NULL.
static Job *exchange_job(Run *run, const Job *finished) {
    take_lock();
    if (finished) {
        run->done[finished - run->jobs] = true;
        run->done_count++;
        while (run->done[run->printed]) print_job(run, &run->jobs[run->printed++]);
    }
    if (run->wants_bar) draw_bar(run);
    Job *next = run->taken < run->count ? run->queue[run->taken++] : NULL;
    release_lock();
    return next;
}

static void serve(void *shared) {
    Run *run = shared;
    hone_context *context = must_have(hone_context_create(context_allocator()));
    Text content = {0};
    for (Job *job = NULL; (job = exchange_job(run, job));) do_job(run->batch, job, context, &content);
    text_free(&content);
    hone_context_destroy(context);
}

static int compare_largest_first(const void *left, const void *right) {
    const Job *a = *(Job *const *)left, *b = *(Job *const *)right;
    if (a->input->info.size != b->input->info.size) return a->input->info.size > b->input->info.size ? -1 : 1;
    return (a > b) - (a < b);
}

static int run_jobs(const Batch *batch, const Input *inputs, size_t count, unsigned threads) {
    Run run = {.batch = batch,
               .jobs = allocate_array(count, sizeof(*run.jobs)),
               .queue = allocate_array(count, sizeof(*run.queue)),
               .done = allocate_array(count + 1, sizeof(*run.done)),
               .count = count,
               .wants_bar = count > 1 && is_terminal(stderr)};
    for (size_t i = 0; i < count; i++) {
        run.jobs[i] =
            (Job){.input = &inputs[i], .path = is_standard_stream(inputs[i].path) ? "<stdin>" : inputs[i].path};
        run.queue[i] = &run.jobs[i];
    }
    // A large file that started last would leave the other cores idle.
    if (threads > 1) qsort(run.queue, count, sizeof(*run.queue), compare_largest_first);
    run_on_threads(threads < count ? threads : (unsigned)count, (Task){serve, &run});
    erase_bar(&run);
    free(run.jobs);
    free(run.queue);
    free(run.done);
    return run.status;
}

unsigned thread_count(const Arguments *arguments) {
    const char *jobs = option_value(arguments, "jobs");
    if (!jobs) return processor_count();
    const unsigned long count = strtoul(jobs, NULL, 10);
    if (!jobs[strspn(jobs, "0123456789")] && count >= 1 && count <= MOST_THREADS) return (unsigned)count;
    usage_error(arguments, "'%s' is not a value for -j, which takes a number from 1 to %d", jobs, MOST_THREADS);
    return 0;
}

int batch_run(const Batch *batch, const Arguments *arguments, const Inputs *inputs) {
    if (!inputs->count) return usage_error(arguments, "no input files");
    const unsigned threads = thread_count(arguments);
    return threads ? run_jobs(batch, inputs->items, inputs->count, threads) : EXIT_ERROR;
}

int batch_run_paths(const Batch *batch, const Arguments *arguments) {
    Inputs inputs = inputs_collect(arguments, NULL);
    const int status = batch_run(batch, arguments, &inputs);
    inputs_free(&inputs);
    return status;
}

int batch_run_file(const Batch *batch, const char *path) {
    Input input = {.path = path, .name = base_name(path), .info.kind = FILE_SPECIAL};
    if (!is_standard_stream(path)) (void)file_info(path, &input.info); // reading it will say what is wrong
    return run_jobs(batch, &input, 1, 1);
}
