#define _POSIX_C_SOURCE 200809L
#include "util.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments); /* NOLINT(clang-analyzer-valist.Uninitialized): started just above */
    va_end(arguments);
    fputc('\n', stderr);
    exit(2);
}

typedef struct Piece {
    struct Piece *next;
    max_align_t memory[];
} Piece;

static Piece *pieces;

void *pool_allocate(size_t size) {
    Piece *piece = calloc(1, sizeof(Piece) + size);
    if (!piece) die("out of memory");
    piece->next = pieces;
    pieces = piece;
    return piece->memory;
}

void pool_release(void) {
    while (pieces) {
        Piece *next = pieces->next;
        free(pieces);
        pieces = next;
    }
}

void words_append(Words *words, const uint32_t *more, uint32_t count) {
    if (!count) return;
    if (words->count + count > words->capacity) {
        words->capacity = 2 * (words->count + count) + 8;
        uint32_t *larger = NEW(uint32_t, words->capacity);
        if (words->count) memcpy(larger, words->at, sizeof(uint32_t) * words->count);
        words->at = larger;
    }
    memcpy(words->at + words->count, more, sizeof(uint32_t) * count);
    words->count += count;
}

void words_add(Words *words, uint32_t word) { words_append(words, &word, 1); }

uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t x = a * 0x9e3779b97f4a7c15u + b + 1;
    for (int round = 0; round < 3; round++) x = (x ^ x >> 31) * 0xd6e8feb86659fd93u;
    return x ^ x >> 32;
}

static uint64_t half_bits(double value) {
    const uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value)) return 0x7e00;
    if (fabs(value) >= 65520) return sign | 0x7c00;
    const int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    /* The leading one of a normal number, or a carry from rounding, adds itself to the exponent field. */
    return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)nearbyint(ldexp(fabs(value), 10 - exponent)));
}

static double half_value(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) size = fraction > 0 ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

typedef union FloatBits {
    float single;
    double twice;
    uint32_t bits32;
    uint64_t bits64;
} FloatBits;

uint64_t float_bits(double value, uint32_t width) {
    if (width == 16) return half_bits(value);
    return width == 32 ? (FloatBits){.single = (float)value}.bits32 : (FloatBits){.twice = value}.bits64;
}

double float_value(uint64_t bits, uint32_t width) {
    if (width == 16) return half_value(bits);
    return width == 32 ? (FloatBits){.bits32 = (uint32_t)bits}.single : (FloatBits){.bits64 = bits}.twice;
}

double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
