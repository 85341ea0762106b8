// What `hone opt` reports about a run.
#ifndef HONE_CLI_OPT_H
#define HONE_CLI_OPT_H

#include "batch.h"

typedef struct Stats {
    size_t files, other_files;
    uint64_t bytes_before, bytes_after; // of the files that did not fail
    double seconds;
    StringList failed_paths;
} Stats;

void print_stats_json(const Stats *stats);

#endif
