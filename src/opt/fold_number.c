#include "opt/fold_number.h"

#include "base/compiler.h"

#include <math.h>
#include <string.h>

// ---- Integers and booleans ----

static uint64_t reverse_bits(uint64_t bits, uint32_t width) {
    uint64_t reversed = 0;
    for (uint32_t i = 0; i < width; i++) reversed |= (bits >> i & 1) << (width - 1 - i);
    return reversed;
}

static uint64_t count_bits(uint64_t bits) {
    uint64_t count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}

// All ones for zero.
static uint64_t highest_bit(uint64_t bits) {
    uint64_t position = UINT64_MAX;
    for (; bits; bits >>= 1) position++;
    return position;
}

static bool field_fits(uint64_t offset, uint64_t count, uint32_t width) {
    return offset <= width && count <= width - offset;
}

static bool integer_is_defined(const LaneOperation *lane) {
    const uint64_t *x = lane->operands;
    const uint32_t width = lane->width;
    switch (lane->op) {
    case OpUDiv:
    case OpUMod: return x[1] != 0;
    case OpSDiv:
    case OpSRem:
    case OpSMod: {
        const int64_t divisor = sign_extend(x[1], width);
        return divisor != 0 && (divisor != -1 || x[0] != (uint64_t)1 << (width - 1));
    }
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return x[1] < width;
    case OpBitFieldInsert: return field_fits(x[2], x[3], width);
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: return field_fits(x[1], x[2], width);
    case OpGlslUClamp: return x[1] <= x[2];
    case OpGlslSClamp: return sign_extend(x[1], width) <= sign_extend(x[2], width);
    default: return true;
    }
}

bool evaluate_integer_lane(const LaneOperation *lane, uint64_t *result) {
    if (!integer_is_defined(lane)) return false;
    const uint64_t a = lane->operands[0], b = lane->operands[1], c = lane->operands[2], d = lane->operands[3];
    const int64_t sa = sign_extend(a, lane->width), sb = sign_extend(b, lane->width), sc = sign_extend(c, lane->width);
    uint64_t r = 0;
    switch (lane->op) {
    case OpUConvert: r = a; break;
    case OpSConvert: r = (uint64_t)sa; break;
    case OpSNegate: r = 0 - a; break;
    case OpIAdd: r = a + b; break;
    case OpISub: r = a - b; break;
    case OpIMul: r = a * b; break;
    case OpUDiv: r = a / b; break;
    case OpUMod: r = a % b; break;
    case OpSDiv: r = (uint64_t)(sa / sb); break;
    case OpSRem: r = (uint64_t)(sa % sb); break;
    case OpSMod: r = (uint64_t)(sa % sb) + (sa % sb != 0 && (sa < 0) != (sb < 0) ? b : 0); break;
    case OpShiftLeftLogical: r = a << b; break;
    case OpShiftRightLogical: r = a >> b; break;
    case OpShiftRightArithmetic: r = sa < 0 ? ~(~(uint64_t)sa >> b) : a >> b; break;
    case OpLogicalOr:
    case OpBitwiseOr: r = a | b; break;
    case OpLogicalAnd:
    case OpBitwiseAnd: r = a & b; break;
    case OpBitwiseXor: r = a ^ b; break;
    case OpLogicalNot:
    case OpNot: r = ~a; break;
    case OpBitFieldInsert: r = d ? a ^ ((a ^ b << c) & width_mask((uint32_t)d) << c) : a; break;
    case OpBitFieldUExtract: r = c ? a >> b & width_mask((uint32_t)c) : 0; break;
    case OpBitFieldSExtract: r = c ? (uint64_t)sign_extend(a >> b & width_mask((uint32_t)c), (uint32_t)c) : 0; break;
    case OpBitReverse: r = reverse_bits(a, lane->width); break;
    case OpBitCount: r = count_bits(a); break;
    case OpSelect: r = a ? b : c; break;
    case OpLogicalEqual:
    case OpIEqual: r = a == b; break;
    case OpLogicalNotEqual:
    case OpINotEqual: r = a != b; break;
    case OpUGreaterThan: r = a > b; break;
    case OpSGreaterThan: r = sa > sb; break;
    case OpUGreaterThanEqual: r = a >= b; break;
    case OpSGreaterThanEqual: r = sa >= sb; break;
    case OpULessThan: r = a < b; break;
    case OpSLessThan: r = sa < sb; break;
    case OpULessThanEqual: r = a <= b; break;
    case OpSLessThanEqual: r = sa <= sb; break;
    case OpGlslSAbs: r = sa < 0 ? 0 - a : a; break;
    case OpGlslSSign: r = sa < 0 ? UINT64_MAX : sa > 0; break;
    case OpGlslUMin: r = a < b ? a : b; break;
    case OpGlslSMin: r = sa < sb ? a : b; break;
    case OpGlslUMax: r = a > b ? a : b; break;
    case OpGlslSMax: r = sa > sb ? a : b; break;
    case OpGlslUClamp: r = a < b ? b : a > c ? c : a; break;
    case OpGlslSClamp: r = sa < sb ? b : sa > sc ? c : a; break;
    case OpGlslFindILsb: r = highest_bit(a & (0 - a)); break;
    case OpGlslFindUMsb: r = highest_bit(a); break;
    case OpGlslFindSMsb: r = highest_bit(sa < 0 ? ~(uint64_t)sa : a); break;
    default: return false;
    }
    *result = r & width_mask(lane->result_width);
    return true;
}

// ---- Float formats ----

enum { DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023, DOUBLE_TOP_EXPONENT = 2047 };

static uint32_t fraction_width(uint32_t width) { return width == 16 ? 10 : width == 32 ? 23 : DOUBLE_FRACTION; }
static uint64_t top_exponent(uint32_t width) { return width_mask(width - 1 - fraction_width(width)); }

// Zero or normal.
static ALWAYS_INLINE bool float_is_ordinary(uint64_t bits, uint32_t width) {
    const uint64_t magnitude = bits & width_mask(width - 1), exponent = magnitude >> fraction_width(width);
    return magnitude == 0 || (exponent != 0 && exponent != top_exponent(width));
}

static ALWAYS_INLINE double decode(uint64_t bits, uint32_t width) {
    if (width != 64) {
        const uint32_t digits = fraction_width(width);
        const uint64_t top = top_exponent(width), sign = bits >> (width - 1);
        uint64_t fraction = bits & width_mask(digits), exponent = bits >> digits & top;
        if (exponent == top) {
            exponent = DOUBLE_TOP_EXPONENT;
        } else if (exponent) {
            exponent += DOUBLE_BIAS - top / 2;
        } else if (fraction) {
            const uint64_t shift = digits - highest_bit(fraction);
            fraction = fraction << shift & width_mask(digits);
            exponent = DOUBLE_BIAS - top / 2 + 1 - shift;
        }
        bits = sign << 63 | exponent << DOUBLE_FRACTION | fraction << (DOUBLE_FRACTION - digits);
    }
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double float_decode(uint64_t bits, uint32_t width) { return width == 32 ? decode(bits, 32) : decode(bits, width); }

double float_decode_ordinary(uint64_t bits, uint32_t width) {
    if (width == 32) return float_is_ordinary(bits, 32) ? decode(bits, 32) : NAN;
    return float_is_ordinary(bits, width) ? decode(bits, width) : NAN;
}

uint64_t float_encode(double value, uint32_t width) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (width == 64) return bits;
    const uint32_t digits = fraction_width(width);
    const uint64_t sign = bits >> 63 << (width - 1), infinity = top_exponent(width) << digits;
    const uint64_t fraction = bits & width_mask(DOUBLE_FRACTION);
    const int stored = (int)(bits >> DOUBLE_FRACTION & DOUBLE_TOP_EXPONENT);
    if (stored == DOUBLE_TOP_EXPONENT && fraction) return sign | infinity | (uint64_t)1 << (digits - 1);
    const int exponent = stored - DOUBLE_BIAS + (int)(top_exponent(width) / 2);
    const uint32_t dropped = DOUBLE_FRACTION - digits + (exponent < 1 ? (uint32_t)(1 - exponent) : 0);
    if (dropped > DOUBLE_FRACTION + 1) return sign;
    const uint64_t significand = fraction | (uint64_t)1 << DOUBLE_FRACTION;
    const uint64_t rounded = (significand + width_mask(dropped - 1) + (significand >> dropped & 1)) >> dropped;
    // The leading one, and any carry out of the rounding, add to the exponent.
    const uint64_t magnitude = (exponent < 1 ? 0 : (uint64_t)(exponent - 1) << digits) + rounded;
    return sign | (magnitude < infinity ? magnitude : infinity);
}

// ---- Floats ----

// Some C libraries' nearbyint follows the x87's rounding mode, which is not the one that the evaluator sets.
double round_half_even(double value) {
    return fabs(value) < 0x1p52 ? copysign(fabs(value) + 0x1p52 - 0x1p52, value) : value;
}

static double round_to(double value, uint32_t width) { return float_decode(float_encode(value, width), width); }

static bool convert_to_float(const LaneOperation *lane, uint64_t *result) {
    const int64_t as_signed = sign_extend(lane->operands[0], lane->width);
    const bool negative = lane->op == OpConvertSToF && as_signed < 0;
    uint64_t magnitude = negative ? 0 - (uint64_t)as_signed : lane->operands[0];
    const uint64_t lowest = magnitude & (0 - magnitude);
    const bool fits = !magnitude || magnitude / lowest >> fraction_width(lane->result_width) <= 1;
    // Bits that a double lacks shrink to one, so that the value is rounded once.
    if (lane->result_width < 64 && magnitude >> 53 && magnitude & 0x7FF) magnitude = (magnitude | 0x800) >> 11 << 11;
    *result = float_encode(negative ? -(double)magnitude : (double)magnitude, lane->result_width);
    return lane->wanted != WANT_EXACT || (fits && float_is_ordinary(*result, lane->result_width));
}

static bool convert_to_integer(const LaneOperation *lane, double value, uint64_t *result) {
    const bool is_signed = lane->op == OpConvertFToS;
    const double whole = trunc(value), end = ldexp(1, (int)lane->result_width - is_signed);
    if (!(whole >= (is_signed ? -end : 0) && whole < end)) return false;
    *result = (is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole) & width_mask(lane->result_width);
    return lane->wanted != WANT_EXACT || whole == value; // a kernel's FPRoundingMode applies here too
}

static bool compare_floats(uint32_t op, double a, double b) {
    const bool is_unordered_form = (op - OpFOrdEqual) % 2;
    if (isnan(a) || isnan(b)) return is_unordered_form;
    switch (op - is_unordered_form) {
    case OpFOrdEqual: return a == b;
    case OpFOrdNotEqual: return a != b;
    case OpFOrdLessThan: return a < b;
    case OpFOrdGreaterThan: return a > b;
    case OpFOrdLessThanEqual: return a <= b;
    default: return a >= b;
    }
}

static double clamp(double x, double low, double high) {
    return low > high ? NAN : x < low ? low : x > high ? high : x;
}

static double quantize_to_half(double x) {
    const uint64_t half = float_encode(x, 16);
    return fabs(x) < 0x1p-14 ? copysign(0, x) : float_decode(half, 16);
}

static double smooth_step(double low, double high, double x) {
    const double t = low < high ? clamp((x - low) / (high - low), 0, 1) : NAN;
    return t * t * (3 - 2 * t);
}

// NaN stands for a result that is undefined, or that devices disagree on.
static double compute_float(const LaneOperation *lane, double a, double b, double c) {
    switch (lane->op) {
    case OpFConvert: return a;
    case OpQuantizeToF16: return quantize_to_half(a);
    case OpFNegate: return -a;
    case OpFAdd: return a + b;
    case OpFSub: return a - b;
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar:
    case OpFMul: return a * b;
    case OpFDiv: return a / b;
    // Vulkan defines both by these formulas, and the quotient's rounding decides where they step.
    case OpFRem: return a - b * trunc(round_to(a / b, lane->width));
    case OpFMod: return a - b * floor(round_to(a / b, lane->width));
    case OpGlslRound: return fabs(a - trunc(a)) == 0.5 ? NAN : round_half_even(a);
    case OpGlslRoundEven: return round_half_even(a);
    case OpGlslTrunc: return trunc(a);
    case OpGlslFloor: return floor(a);
    case OpGlslCeil: return ceil(a);
    case OpGlslFract: return a - floor(a);
    case OpGlslFAbs: return fabs(a);
    case OpGlslFSign: return (a > 0) - (a < 0);
    case OpGlslSqrt: return a < 0 ? NAN : sqrt(a);
    case OpGlslInverseSqrt: return a <= 0 ? NAN : 1 / sqrt(a);
    case OpGlslNMin:
    case OpGlslFMin: return b < a ? b : a;
    case OpGlslNMax:
    case OpGlslFMax: return a < b ? b : a;
    case OpGlslNClamp:
    case OpGlslFClamp: return clamp(a, b, c);
    case OpGlslFMix: return a * (1 - c) + b * c;
    case OpGlslStep: return b >= a;
    case OpGlslSmoothStep: return smooth_step(a, b, c);
    case OpGlslFma: return a * b + c;
    default: return lane->width < 64 ? evaluate_transcendental(lane->op, a, b) : NAN;
    }
}

// Is `r` what every device gives, provided that it and the operands are ordinary values of their types?
static bool is_unrounded(uint32_t op, double a, double b, double r) {
    switch (op) {
    case OpFAdd: return r - a == b && r - b == a;
    case OpFSub: return a - r == b && r + b == a;
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar:
    case OpFMul: return round_to(a, 32) == a && round_to(b, 32) == b; // so a double holds the product
    case OpGlslFMin:
    case OpGlslFMax: return a != 0 || b != 0;
    case OpFConvert:
    case OpFNegate:
    case OpGlslFAbs:
    case OpGlslRoundEven:
    case OpGlslTrunc:
    case OpGlslFloor:
    case OpGlslCeil:
    case OpGlslStep: return true;
    default: return false;
    }
}

bool evaluate_float_lane(const LaneOperation *lane, uint64_t *result) {
    const uint32_t op = lane->op;
    if (op == OpConvertSToF || op == OpConvertUToF) return convert_to_float(lane, result);
    double x[3];
    for (uint32_t i = 0; i < 3; i++) {
        if (lane->wanted == WANT_EXACT && !float_is_ordinary(lane->operands[i], lane->width)) return false;
        x[i] = float_decode(lane->operands[i], lane->width);
    }
    if (op == OpConvertFToS || op == OpConvertFToU) return convert_to_integer(lane, x[0], result);
    if (lane->result_width == 1) {
        if (op >= OpFOrdEqual && op <= OpFUnordGreaterThanEqual)
            *result = compare_floats(op, x[0], x[1]);
        else if (op == OpIsNan)
            *result = isnan(x[0]) ? 1U : 0U;
        else if (op == OpIsInf)
            *result = isinf(x[0]) ? 1U : 0U;
        else
            return false;
        return true;
    }
    const double r = isnan(x[0]) || isnan(x[1]) || isnan(x[2]) ? NAN : compute_float(lane, x[0], x[1], x[2]);
    if (isnan(r)) { // hosts differ in the bits of their NaN
        *result = width_mask(lane->result_width - 1) & ~width_mask(fraction_width(lane->result_width) - 1);
        return lane->wanted == WANT_ANY && (op == OpFAdd || op == OpFSub || op == OpFMul || op == OpFDiv);
    }
    *result = float_encode(r, lane->result_width);
    if (lane->wanted == WANT_ANY) return true;
    if (lane->wanted != WANT_EXACT) {
        if (r == 0) return op == OpFAdd || op == OpFSub || x[0] == 0 || x[1] == 0;
        const uint32_t width = lane->wanted == WANT_IN_HALF_RANGE ? 16 : lane->result_width;
        return round_to(r, width) != 0 && float_is_ordinary(float_encode(r, width), width);
    }
    return float_is_ordinary(*result, lane->result_width) && float_decode(*result, lane->result_width) == r &&
           is_unrounded(op, x[0], x[1], r);
}
