#include "opt.h"
#include "json/json.h"

void print_stats_json(const Stats *stats) {
    json_t *failed = json_array();
    for (size_t i = 0; i < stats->failed_paths.count; i++)
        json_array_append_new(failed, json_text(stats->failed_paths.items[i]));
    print_json(json_pack("{sI sI sI sI sI sf so}", "files", (json_int_t)stats->files, "failed",
                         (json_int_t)stats->failed_paths.count, "passed_over", (json_int_t)stats->other_files,
                         "bytes_before", (json_int_t)stats->bytes_before, "bytes_after", (json_int_t)stats->bytes_after,
                         "seconds", stats->seconds, "failed_files", failed));
}
