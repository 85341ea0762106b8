// Runs one piece of work per input file on all cores, and prints what they say in the order of the inputs.
#ifndef HONE_CLI_BATCH_H
#define HONE_CLI_BATCH_H

#include "inputs.h"

// The row for a command's options that batch_run reads.
#define JOBS_OPTION                                                                                                    \
    { "jobs", 'j', "N", "work on N files at a time (default: one per core)" }

typedef struct Job {
    const Input *input;
    const char *path;      // for messages: "<stdin>" stands for "-"
    hone_context *context; // the thread's own; only during `work`
    hone_bytes bytes;      // the file; its data lasts only during `work`
    Text out, err;         // for the standard streams
    int status;            // EXIT_CLEAN at first
    size_t tally;          // what `work` wants to tell `finish`: a number,
    void *result;          // or anything else, which `finish` frees
} Job;

typedef struct Batch {
    // Runs on any thread, for each file that could be read.
    void (*work)(Job *job, const void *user);
    // Runs for every job, failed ones too, one at a time and in order, before its text is printed. May be NULL.
    void (*finish)(Job *job, void *user);
    void *user;
} Batch;

// What -j asks for; or 0, having said what is wrong with it.
unsigned thread_count(const Arguments *arguments);

// Each returns the highest status of any job.
int batch_run(const Batch *batch, const Arguments *arguments, const Inputs *inputs);
int batch_run_paths(const Batch *batch, const Arguments *arguments); // on the files, folders and lists given
int batch_run_file(const Batch *batch, const char *path);

// Fails the job with the message of its context, unless `status` is HONE_OK. Returns whether it was.
bool job_check(Job *job, hone_status status);

// Fails the job with "PATH: error: WHAT: CAUSE", unless `cause` is NULL. Returns whether it was.
bool job_check_file(Job *job, const char *path, const char *what, const char *cause);

#endif
