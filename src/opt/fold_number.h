// Arithmetic on one lane of a constant. The same operands give the same bits on every machine.
#ifndef HONE_OPT_FOLD_NUMBER_H
#define HONE_OPT_FOLD_NUMBER_H

#include "ir/ops.h"

enum { MAX_OPERANDS = 4 };

// Which float results are wanted.
typedef enum Wanted {
    WANT_ANY,
    WANT_IN_RANGE,      // no overflow or underflow
    WANT_IN_HALF_RANGE, // nor in the 16 bits that RelaxedPrecision may have
    WANT_EXACT,         // no rounding or denormal mode could change it
} Wanted;

// One lane of an operation. Bits are zero-extended, and a boolean is one bit wide.
typedef struct LaneOperation {
    uint32_t op;
    uint32_t width, result_width; // of the first operand, and of the result
    Wanted wanted;
    uint64_t operands[MAX_OPERANDS];
} LaneOperation;

static inline uint64_t width_mask(uint32_t width) { return width >= 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1; }

// `width` is from 1 to 64.
static inline int64_t sign_extend(uint64_t bits, uint32_t width) {
    const uint64_t sign = (uint64_t)1 << (width - 1);
    return (int64_t)((bits ^ sign) - sign);
}

// Both are false for an operation that they do not know, or whose result is undefined. The second, and all below it
// that return a double, need the default floating-point environment.
bool evaluate_integer_lane(const LaneOperation *lane, uint64_t *result);
bool evaluate_float_lane(const LaneOperation *lane, uint64_t *result);

// Floats of 16, 32 or 64 bits. These three work in any environment.
double float_decode(uint64_t bits, uint32_t width);
uint64_t float_encode(double value, uint32_t width);         // to the nearest, ties to even
double float_decode_ordinary(uint64_t bits, uint32_t width); // NaN unless it is zero or normal

double round_half_even(double value);

// The transcendental functions of GLSL.std.450, far more precise than a 32-bit float. NaN outside the function's
// domain, and for any other `op`.
double evaluate_transcendental(uint32_t op, double x, double y);

#endif
