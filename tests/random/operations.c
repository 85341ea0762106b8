/* What the interpreter's operations do to one scalar. */
#include <math.h>

#include "machine.h"

static int64_t as_signed(uint64_t bits, uint32_t width) { return (int64_t)(bits << (64 - width)) >> (64 - width); }
static uint64_t low_bits(uint64_t count) { return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1; }
static uint64_t highest_bit(uint64_t bits) { return bits ? 63 - (uint64_t)__builtin_clzll(bits) : UINT64_MAX; }

static uint64_t divide(uint32_t op, uint32_t width, uint64_t a, uint64_t b) {
    if (!b) trap("division by zero");
    if (op == SpvOpUDiv || op == SpvOpUMod) return op == SpvOpUDiv ? a / b : a % b;
    const int64_t x = as_signed(a, width), y = as_signed(b, width);
    if (y == -1 && a == (uint64_t)1 << (width - 1)) trap("a division overflows");
    if (op == SpvOpSDiv) return (uint64_t)(x / y);
    return (uint64_t)(op == SpvOpSMod && x % y && (x < 0) != (y < 0) ? x % y + y : x % y);
}

static uint64_t float_operation(uint32_t op, uint32_t width, uint32_t operand_width, const Cell *operands) {
    const double a = float_value(operands[0].bits, operand_width), b = float_value(operands[1].bits, operand_width);
    const double c = float_value(operands[2].bits, operand_width);
    if (op >= SpvOpFOrdEqual && op <= SpvOpFUnordGreaterThanEqual) {
        const uint32_t index = op - (uint32_t)SpvOpFOrdEqual;
        const bool answers[] = {a == b, a != b, isless(a, b), isgreater(a, b), a <= b, a >= b};
        if (a != a || b != b) return index % 2;
        return answers[index / 2];
    }
    double result;
    switch (op) {
    case SpvOpIsNan: return a != a;
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
        if (operands[0].defined && !(fabs(a) < 0x1p31)) trap("%g is converted to an integer", a);
        return operands[0].defined ? (uint64_t)(int64_t)a : 0;
    case SpvOpFConvert: result = a; break;
    case SpvOpFNegate: result = -a; break;
    case SpvOpFAdd: result = a + b; break;
    case SpvOpFSub: result = a - b; break;
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar:
    case SpvOpFMul: result = a * b; break;
    case SpvOpFDiv: result = a / b; break;
    case EXTENDED + GLSLstd450FAbs: result = fabs(a); break;
    case EXTENDED + GLSLstd450Floor: result = floor(a); break;
    case EXTENDED + GLSLstd450Ceil: result = ceil(a); break;
    case EXTENDED + GLSLstd450Trunc: result = trunc(a); break;
    case EXTENDED + GLSLstd450FSign: result = (a > 0) - (a < 0); break;
    case EXTENDED + GLSLstd450FMin: result = b < a ? b : a; break;
    case EXTENDED + GLSLstd450FMax: result = a < b ? b : a; break;
    case EXTENDED + GLSLstd450FClamp: result = fmin(fmax(a, b), c); break;
    case EXTENDED + GLSLstd450Step: result = b >= a; break;
    case EXTENDED + GLSLstd450FMix: result = a * (1 - c) + b * c; break;
    case EXTENDED + GLSLstd450Fma: result = fma(a, b, c); break;
    default: trap("the interpreter lacks %s %u", op >= EXTENDED ? "GLSL instruction" : "opcode", op % EXTENDED);
    }
    return float_bits(result, width);
}

static uint64_t operation(uint32_t op, uint32_t width, uint32_t operand_width, const Cell *operands) {
    const uint64_t a = operands[0].bits, b = operands[1].bits, c = operands[2].bits;
    const int64_t x = as_signed(a, operand_width), y = as_signed(b, operand_width), z = as_signed(c, operand_width);
    switch (op) {
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpSNegate: return 0 - a;
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod: return divide(op, width, a, operands[1].defined ? b : 0);
    case SpvOpNot:
    case SpvOpLogicalNot: return ~a;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd: return a & b;
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr: return a | b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpShiftLeftLogical: return a << b % 64;
    case SpvOpShiftRightLogical: return a >> b % 64;
    case SpvOpShiftRightArithmetic: return (uint64_t)(x >> b % 64);
    case SpvOpIEqual:
    case SpvOpLogicalEqual: return a == b;
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual: return a != b;
    case SpvOpULessThan: return a < b;
    case SpvOpULessThanEqual: return a <= b;
    case SpvOpUGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: return a >= b;
    case SpvOpSLessThan: return x < y;
    case SpvOpSLessThanEqual: return x <= y;
    case SpvOpSGreaterThan: return x > y;
    case SpvOpSGreaterThanEqual: return x >= y;
    case SpvOpUConvert: return a;
    case SpvOpSConvert: return (uint64_t)x;
    case SpvOpConvertUToF: return float_bits((double)a, width);
    case SpvOpConvertSToF: return float_bits((double)x, width);
    case SpvOpBitCount: return (uint64_t)__builtin_popcountll(a);
    case SpvOpBitReverse: {
        uint64_t reversed = 0;
        for (uint32_t i = 0; i < width; i++) reversed = reversed << 1 | (a >> i & 1);
        return reversed;
    }
    case SpvOpBitFieldUExtract: return a >> b % 64 & low_bits(c);
    case SpvOpBitFieldSExtract: return c && c <= 64 ? (uint64_t)as_signed(a >> b % 64, (uint32_t)c) : 0;
    case SpvOpBitFieldInsert: return a ^ ((a ^ b << c % 64) & low_bits(operands[3].bits) << c % 64);
    case EXTENDED + GLSLstd450UMin: return MIN(a, b);
    case EXTENDED + GLSLstd450UMax: return MAX(a, b);
    case EXTENDED + GLSLstd450SMin: return (uint64_t)MIN(x, y);
    case EXTENDED + GLSLstd450SMax: return (uint64_t)MAX(x, y);
    case EXTENDED + GLSLstd450UClamp: return MIN(MAX(a, b), c);
    case EXTENDED + GLSLstd450SClamp: return (uint64_t)MIN(MAX(x, y), z);
    case EXTENDED + GLSLstd450FindILsb: return highest_bit(a & (0 - a));
    case EXTENDED + GLSLstd450FindUMsb: return highest_bit(a);
    case EXTENDED + GLSLstd450FindSMsb: return highest_bit((uint64_t)(x < 0 ? ~x : x));
    default: return float_operation(op, width, operand_width, operands);
    }
}

Cell operate(uint32_t op, uint32_t width, uint32_t operand_width, const Cell *operands, uint32_t count) {
    Cell result = {operation(op, width, operand_width, operands) & low_bits(width), true};
    for (uint32_t i = 0; i < count; i++) result.defined &= operands[i].defined;
    if (op >= SpvOpShiftRightLogical && op <= SpvOpShiftLeftLogical && operands[1].bits >= width)
        result.defined = false;
    /* One operand can settle these, whatever the other is. */
    for (uint32_t i = 0; i < 2 && (op == SpvOpLogicalAnd || op == SpvOpLogicalOr); i++)
        result.defined |= operands[i].defined && operands[i].bits == (op == SpvOpLogicalOr);
    return result;
}
