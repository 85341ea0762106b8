// Measures the peak heap use of a stretch of single-threaded code, whichever library allocates.
#ifndef BENCH_HEAP_H
#define BENCH_HEAP_H

#include <stddef.h>

void heap_watch_start(void);

// Returns the most bytes that were in use at once since the start, beyond those in use then.
size_t heap_watch_stop(void);

#endif
