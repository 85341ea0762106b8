/* Memory, random numbers and half floats for the test programs. */
#ifndef TOOLKIT_UTIL_H
#define TOOLKIT_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Prints a message and ends the program. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns zeroed memory that lasts until pool_release, which frees all of it at once. */
void *pool_allocate(size_t size);
void pool_release(void);
#define NEW(type, count) ((type *)pool_allocate(sizeof(type) * (count)))

/* A growing list in the pool. */
typedef struct Words {
    uint32_t *at;
    uint32_t count, capacity;
} Words;

void words_add(Words *words, uint32_t word);
void words_append(Words *words, const uint32_t *more, uint32_t count);

/* Scrambles two numbers into one; the base of all seeded data. */
uint64_t mix(uint64_t a, uint64_t b);

/* The bits of a 16-, 32- or 64-bit float, rounded to the nearest even, and back. */
uint64_t float_bits(double value, uint32_t width);
double float_value(uint64_t bits, uint32_t width);

double cpu_seconds(void);

#endif
