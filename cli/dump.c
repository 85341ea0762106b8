// `hone dump`
#include "batch.h"

static void dump_file(Job *job, const void *user) {
    (void)user;
    hone_bytes text;
    if (job_check(job, hone_dump(job->context, job->bytes.data, job->bytes.size, &text))) write_file("-", text);
}

static int run_dump(const Arguments *arguments) {
    if (arguments->path_count != 1) return usage_error(arguments, "give one input file");
    return batch_run_file(&(Batch){.work = dump_file}, arguments->paths[0]);
}

const Command dump_command = {
    .name = "dump",
    .summary = "Print a SPIR-V or DXIL module as hone's IR",
    .usage = "FILE",
    .run = run_dump,
};
