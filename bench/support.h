// Files and the clock, for the measuring programs. Any failure ends the program with EXIT_ERROR.
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include "optimiser.h"

enum { EXIT_ERROR = 2 };

// The caller frees the words.
uint32_t *read_module(const char *path, size_t *count);

// Writes FOLDER/OPTIMISER/NAME, where NAME is the last part of `input_path`.
void save_module(const char *folder, const char *optimiser, const char *input_path, Words module);

uint64_t thread_nanoseconds(void);

#endif
