#define _GNU_SOURCE
#include "support.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

uint32_t *read_module(const char *path, size_t *count) {
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0) err(EXIT_ERROR, "%s", path);
    *count = (size_t)status.st_size / sizeof(uint32_t);
    uint32_t *words = calloc(*count + 1, sizeof *words);
    if (!words || fread(words, sizeof *words, *count, file) != *count) err(EXIT_ERROR, "%s", path);
    fclose(file);
    return words;
}

void save_module(const char *folder, const char *optimiser, const char *input_path, Words module) {
    char *path = NULL;
    if (asprintf(&path, "%s/%s/%s", folder, optimiser, basename(input_path)) < 0) err(EXIT_ERROR, "%s", folder);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(module.words, sizeof *module.words, module.count, file) != module.count || fclose(file) != 0)
        err(EXIT_ERROR, "%s", path);
    free(path);
}

uint64_t thread_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}
