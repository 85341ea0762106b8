// Each C library rounds sin and pow in its own way, so these use only the operations that IEEE 754 defines to the bit.
#include "opt/fold_number.h"

#include <math.h>

static const double PI = 3.14159265358979323846, LN_2 = 0.693147180559945309417;

// e^x - 1, for |x| up to 1/2.
static double small_expm1(double x) {
    double sum = 0;
    for (int n = 14; n > 0; n--) sum = x / n * (1 + sum);
    return sum;
}

static double power_of_two(double x) {
    if (fabs(x) > 1000) return x < 0 ? 0 : INFINITY;
    const double whole = round_half_even(x);
    return ldexp(1 + small_expm1((x - whole) * LN_2), (int)whole);
}

static double exp_minus_one(double x) { return fabs(x) < 0.5 ? small_expm1(x) : power_of_two(x / LN_2) - 1; }

// x + s x^3/3 + s^2 x^5/5 + ..., for |x| up to 1/5: atanh when `s` is 1, and atan when it is -1.
static double odd_series(double x, double s) {
    double sum = 0;
    for (int n = 21; n > 0; n -= 2) sum = 1.0 / n + s * x * x * sum;
    return x * sum;
}

static double binary_log(double x) {
    if (!(x > 0)) return NAN;
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    if (fraction < 0.7) {
        fraction *= 2;
        exponent--;
    }
    return exponent + 2 * odd_series((fraction - 1) / (fraction + 1), 1) / LN_2;
}

static double log_one_plus(double x) {
    return fabs(x) < 0.25 ? 2 * odd_series(x / (2 + x), 1) : binary_log(1 + x) * LN_2;
}

// sin(x + quarter_turns * pi/2)
static double sine(double x, int quarter_turns) {
    if (fabs(x) > 0x1p20) return NAN; // devices lose all precision long before this
    // The first part of pi/2 is short enough for its multiples to be exact.
    const double turns = round_half_even(x / (PI / 2)),
                 rest = x - turns * 0x1.921FB544p0 - turns * 0x1.0B4611A626331p-34;
    const unsigned quadrant = (unsigned)((int)turns + quarter_turns);
    double sum = 1;
    for (int n = quadrant & 1 ? 16 : 17; n > 1; n -= 2) sum = 1 - sum * rest * rest / (n * (n - 1));
    if (!(quadrant & 1)) sum *= rest;
    return quadrant & 2 ? -sum : sum;
}

// The angle of the point (x, y).
static double angle(double y, double x) {
    if (y == 0) return x > 0 ? y : NAN; // on the cut, the sign of a zero would decide
    double t = fabs(y) < fabs(x) ? fabs(y / x) : fabs(x / y);
    for (int i = 0; i < 2; i++) t /= 1 + sqrt(1 + t * t); // halves the angle
    double result = 4 * odd_series(t, -1);
    if (fabs(y) >= fabs(x)) result = PI / 2 - result;
    return copysign(x < 0 ? PI - result : result, y);
}

static double power(double x, double y) {
    if (x == 0) return y > 0 ? 0 : NAN;
    return x > 0 ? power_of_two(y * binary_log(x)) : NAN;
}

static double hyperbolic_tangent(double x) {
    const double grown = exp_minus_one(2 * x);
    return x > 20 ? 1 : grown / (grown + 2);
}

double evaluate_transcendental(uint32_t op, double x, double y) {
    if (!isfinite(x) || !isfinite(y)) return NAN;
    switch (op) {
    case OpGlslRadians: return x * (PI / 180);
    case OpGlslDegrees: return x * (180 / PI);
    case OpGlslSin: return sine(x, 0);
    case OpGlslCos: return sine(x, 1);
    case OpGlslTan: return sine(x, 0) / sine(x, 1);
    case OpGlslAsin: return fabs(x) > 1 ? NAN : angle(x, sqrt((1 - x) * (1 + x)));
    case OpGlslAcos: return fabs(x) > 1 ? NAN : x == -1 ? PI : angle(sqrt((1 - x) * (1 + x)), x);
    case OpGlslAtan: return angle(x, 1);
    case OpGlslAtan2: return angle(x, y);
    case OpGlslSinh: return (exp_minus_one(x) - exp_minus_one(-x)) / 2;
    case OpGlslCosh: return (exp_minus_one(x) + exp_minus_one(-x)) / 2 + 1;
    case OpGlslTanh: return hyperbolic_tangent(x);
    case OpGlslAsinh: return copysign(log_one_plus(fabs(x) + x * x / (1 + sqrt(1 + x * x))), x);
    case OpGlslAcosh: return x < 1 ? NAN : log_one_plus(x - 1 + sqrt((x - 1) * (x + 1)));
    case OpGlslAtanh: return fabs(x) >= 1 ? NAN : (log_one_plus(x) - log_one_plus(-x)) / 2;
    case OpGlslPow: return power(x, y);
    case OpGlslExp: return power_of_two(x / LN_2);
    case OpGlslExp2: return power_of_two(x);
    case OpGlslLog: return binary_log(x) * LN_2;
    case OpGlslLog2: return binary_log(x);
    default: return NAN;
    }
}
