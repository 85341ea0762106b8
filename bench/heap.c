// Stands in for glibc's malloc family in the whole process; C++'s operator new ends here too.
#include "heap.h"

#include <stdbool.h>

// Declared here and not through <stdlib.h>, whose prototypes name their parameters with reserved words.
size_t malloc_usable_size(void *block);
void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void glibc_free(void *block) __asm__("__libc_free");

static bool watching;
static ptrdiff_t in_use, peak;

static void *count_taken(void *block) {
    in_use += (ptrdiff_t)malloc_usable_size(block);
    if (in_use > peak) peak = in_use;
    return block;
}

static void count_returned(void *block) {
    if (watching) in_use -= (ptrdiff_t)malloc_usable_size(block);
}

void *malloc(size_t size) { return watching ? count_taken(glibc_malloc(size)) : glibc_malloc(size); }

void *calloc(size_t count, size_t size) {
    return watching ? count_taken(glibc_calloc(count, size)) : glibc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    count_returned(block);
    return watching ? count_taken(glibc_realloc(block, size)) : glibc_realloc(block, size);
}

void free(void *block) {
    count_returned(block);
    glibc_free(block);
}

void heap_watch_start(void) {
    in_use = peak = 0;
    watching = true;
}

size_t heap_watch_stop(void) {
    watching = false;
    return (size_t)peak;
}
