/* Random operations on scalars and vectors, with operands kept inside the range where the result is defined. */
#include "generator.h"

static Type *integer_like(Type *shape, uint32_t width, bool is_signed) {
    return shaped_like(shape, scalar_type(INT, width, is_signed));
}

static uint32_t convert_integer(Type *to, Type *from, uint32_t value) {
    if (to == from) return value;
    if (to->width == from->width) return OP(Bitcast, to, value);
    return to->is_signed || one_in(3) ? OP(SConvert, to, value) : OP(UConvert, to, value);
}

uint32_t from_word(Type *type, uint32_t word) {
    if (type->kind == BOOL) return OP(INotEqual, type, OP(BitwiseAnd, g.word, word, number(1U << roll(4))), number(0));
    if (type->kind == INT) return convert_integer(type, g.word, word);
    if (with(WITH_ANY_FLOATS) && type->width == 32 && one_in(2)) {
        const uint32_t nearly_infinite = OP(BitwiseOr, g.word, word, number(one_in(2) ? 0x7f000000 : 0));
        return OP(Bitcast, type, nearly_infinite);
    }
    const uint32_t small = OP(BitwiseAnd, g.word, word, number(7));
    return OP(ConvertSToF, type, OP(ISub, g.word, small, number(4)));
}

uint32_t to_word(Type *type, uint32_t scalar) {
    if (type->kind == BOOL) return OP(Select, g.word, scalar, number(1), number(0));
    if (type->kind == INT) {
        if (type->width == 64) scalar = OP(IAdd, type, scalar, OP(ShiftRightLogical, type, scalar, number(29)));
        return convert_integer(g.word, type, scalar);
    }
    if (!with(WITH_ANY_FLOATS)) return OP(ConvertFToS, g.word, scalar);
    Type *bits = scalar_type(INT, type->width, false); /* which NaN an operation gives is not defined */
    const uint32_t word = to_word(bits, OP(Bitcast, bits, scalar));
    return OP(Select, g.word, OP(IsNan, g.boolean, scalar), number(7), word);
}

/* ---- Floats ---- */

/* Every float that is stored or reused is a whole number from -4 to 4. Two levels of operations on those are exact
 * even in 16 bits, in whichever order they are done. */
static uint32_t exact_float(Type *type, uint32_t levels, uint32_t depth) {
    if (!levels) return expression(type, depth);
    const uint32_t a = exact_float(type, roll(levels), depth), choice = roll(12);
    if (choice == 0) return OP(FNegate, type, a);
    if (choice == 1)
        return GLSL(ONE_OF(GLSLstd450FAbs, GLSLstd450Floor, GLSLstd450Ceil, GLSLstd450Trunc, GLSLstd450FSign), type, a);
    if (choice == 2) return OP(FDiv, type, a, float_splat(type, (const double[]){1, 2, -2, 4, 0.5}[roll(5)]));
    const uint32_t b = exact_float(type, levels - 1, depth);
    if (choice == 3) return GLSL(ONE_OF(GLSLstd450FMin, GLSLstd450FMax, GLSLstd450Step), type, a, b);
    if (choice == 4) return GLSL(GLSLstd450FMix, type, a, b, float_splat(type, roll(3) / 2.0));
    if (choice == 5) return GLSL(GLSLstd450Fma, type, a, b, expression(type, depth));
    if (choice == 6 && type->kind == VECTOR) return OP(VectorTimesScalar, type, b, expression(type->parts[0], depth));
    if (choice == 7 && type->width == 32) {
        Type *factor = type->kind == VECTOR ? composite_type(MATRIX, type, type->count)
                                            : composite_type(VECTOR, type, 2 + roll(3));
        const uint32_t left = expression(factor, depth);
        if (type->kind != VECTOR) return OP(Dot, type, left, expression(factor, depth));
        return one_in(2) ? OP(MatrixTimesVector, type, left, b) : OP(VectorTimesMatrix, type, b, left);
    }
    const bool swapped = one_in(2);
    return OP_AS(ONE_OF(SpvOpFAdd, SpvOpFSub, SpvOpFMul), type, swapped ? b : a, swapped ? a : b);
}

static uint32_t float_as_words(Type *shape, uint32_t depth) {
    Type *from = shaped_like(shape, any_scalar(FLOAT)), *single = shaped_like(shape, scalar_type(FLOAT, 32, false));
    uint32_t value = exact_float(from, 2, depth);
    if (from != single) value = OP(FConvert, single, value);
    return OP(ConvertFToS, shaped_like(shape, g.word), OP(FMul, single, value, float_splat(single, 16)));
}

static uint32_t float_operation(Type *type, uint32_t depth) {
    Type *other = shaped_like(type, any_scalar(FLOAT));
    if (other != type && one_in(3)) return OP(FConvert, type, expression(other, depth));
    if (!with(WITH_ANY_FLOATS)) {
        if (one_in(8)) { /* writes through a pointer */
            const Item whole = local_variable(type, 0);
            GLSL(GLSLstd450Modf, type, expression(type, depth), whole.id);
            return load(whole);
        }
        Type *words = shaped_like(type, g.word);
        const uint32_t small = OP(UMod, words, float_as_words(type, depth), splat(words, 9));
        return OP(ConvertSToF, type, OP(ISub, words, small, splat(words, 4)));
    }
    const uint32_t a = expression(type, depth);
    if (one_in(8)) return OP(FNegate, type, a);
    if (one_in(8)) return GLSL(ONE_OF(GLSLstd450FAbs, GLSLstd450Floor, GLSLstd450Trunc), type, a);
    const uint32_t b = expression(type, depth);
    return OP_AS(ONE_OF(SpvOpFAdd, SpvOpFSub, SpvOpFMul, SpvOpFDiv), type, a, b);
}

/* ---- Integers ---- */

/* Most integer operations take operands of either signedness. */
static uint32_t integer_operand(Type *type, uint32_t depth) {
    const bool mixed = with(WITH_ODD_SHAPES) && one_in(8);
    return expression(mixed ? integer_like(type, type->width, !type->is_signed) : type, depth);
}

static uint32_t divide(Type *type, uint32_t depth) {
    const uint32_t op = type->is_signed ? ONE_OF(SpvOpSDiv, SpvOpSRem, SpvOpSMod) : ONE_OF(SpvOpUDiv, SpvOpUMod);
    const uint32_t a = expression(type, depth);
    if (one_in(2)) return OP_AS(op, type, a, splat(type, ONE_OF(1, 2, 3, 4, 7, 8, 16, 100)));
    const uint32_t b = OP(BitwiseAnd, type, expression(type, depth), splat(type, 3));
    if (type->kind == VECTOR || g.here.one_block) return OP_AS(op, type, a, OP(IAdd, type, b, splat(type, 1)));
    /* Only a branch keeps this one from dividing by zero. */
    Target *safe = new_target(), *merge = new_target();
    const uint32_t header = g.block;
    begin_selection(OP(INotEqual, g.boolean, b, splat(type, 0)), safe, merge, merge);
    begin_block(safe);
    const uint32_t quotient = OP_AS(op, type, a, b);
    jump(merge);
    begin_block(merge);
    return OP(Phi, type, a, header, quotient, safe->id);
}

static uint32_t shift(Type *type, uint32_t depth) {
    Type *amount_type = one_in(2) ? type : shaped_like(type, g.word);
    const uint32_t a = integer_operand(type, depth);
    const uint32_t amount =
        one_in(3) ? OP(BitwiseAnd, amount_type, expression(amount_type, depth), splat(amount_type, type->width - 1))
                  : splat(amount_type, roll(one_in(2) ? 4 : type->width));
    const uint32_t op = ONE_OF(SpvOpShiftLeftLogical, SpvOpShiftRightLogical, SpvOpShiftRightArithmetic);
    const uint32_t shifted = OP_AS(op, type, a, amount);
    return one_in(4) ? OP_AS(op, type, shifted, splat(amount_type, roll(type->width))) : shifted;
}

static uint32_t bit_operation(Type *type, uint32_t depth) {
    const uint32_t a = expression(type, depth), first = roll(32), offset = number(first),
                   count = number(roll(33 - first));
    switch (roll(4)) {
    case 0: return OP_AS(ONE_OF(SpvOpBitCount, SpvOpBitReverse), type, a);
    case 1: return GLSL(ONE_OF(GLSLstd450FindILsb, GLSLstd450FindUMsb, GLSLstd450FindSMsb), type, a);
    case 2: return OP(BitFieldInsert, type, a, expression(type, depth), offset, count);
    default: return OP_AS(ONE_OF(SpvOpBitFieldUExtract, SpvOpBitFieldSExtract), type, a, offset, count);
    }
}

static uint32_t subgroup_operation(uint32_t depth) {
    const uint32_t scope = number(SpvScopeSubgroup);
    g.function->tangled = true;
    if (one_in(3)) {
        const uint32_t votes = one_in(2) ? splat(g.boolean, 1) : expression(g.boolean, depth);
        return OP(CompositeExtract, g.word, OP(GroupNonUniformBallot, composite_type(VECTOR, g.word, 4), scope, votes),
                  0);
    }
    const uint32_t a = one_in(2) ? g.lane : expression(g.word, depth);
    if (one_in(3)) return OP(GroupNonUniformBroadcastFirst, g.word, scope, a);
    const uint32_t operation = ONE_OF(SpvGroupOperationReduce, SpvGroupOperationInclusiveScan);
    return OP_AS(ONE_OF(SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformBitwiseXor), g.word, scope, operation, a);
}

/* What reads the world outside: subgroups, images and atomics. Returns 0 if the program has none of the chosen kind. */
static uint32_t outside_word(uint32_t depth) {
    const uint32_t choice = roll(4);
    if (choice == 0 && with(WITH_IMAGES)) return image_texel(depth);
    if (choice == 1 && with(WITH_SHARING)) {
        const uint32_t a = expression(g.word, depth), pointer = result_pointer(), scope = number(SpvScopeDevice);
        if (one_in(2)) offer(&g.values, (Item){.type = g.word, .id = OP(Load, g.word, pointer)});
        const uint32_t old = OP_AS(ONE_OF(SpvOpAtomicIAdd, SpvOpAtomicXor), g.word, pointer, scope, number(0), a);
        return one_in(2) ? old : OP(Load, g.word, pointer);
    }
    return choice > 1 && g.here.may_tangle ? subgroup_operation(depth) : 0;
}

static uint32_t integer_operation(Type *type, uint32_t depth) {
    const uint32_t outside = type == g.word && one_in(3) ? outside_word(depth) : 0;
    if (outside) return outside;
    const uint32_t choice = roll(20);
    if (choice < 2) return shift(type, depth);
    if (choice == 2) return divide(type, depth);
    if (choice == 3 && type->width == 32) return bit_operation(type, depth);
    if (choice == 4 || choice == 5) {
        Type *from = shaped_like(type, any_scalar(INT));
        return convert_integer(type, from, expression(from, depth));
    }
    if (choice == 6 && with(WITH_FLOATS) && !with(WITH_ANY_FLOATS))
        return convert_integer(type, shaped_like(type, g.word), float_as_words(type, depth));
    if (choice == 7 && type->kind == INT && type->width == 64)
        return OP(Bitcast, type, expression(composite_type(VECTOR, g.word, 2), depth));
    if (choice == 8) return OP_AS(ONE_OF(SpvOpNot, SpvOpSNegate), type, integer_operand(type, depth));
    const bool same_types = choice == 9 || choice == 10;
    const uint32_t a = same_types ? expression(type, depth) : integer_operand(type, depth);
    const uint32_t b = same_types ? expression(type, depth) : integer_operand(type, depth);
    if (choice == 9) return GLSL(ONE_OF(GLSLstd450UMin, GLSLstd450UMax, GLSLstd450SMin, GLSLstd450SMax), type, a, b);
    if (choice == 10 && scalar_of(type) == g.word) {
        const uint32_t pair = TYPE(&g.builder, SpvOpTypeStruct, type->id, type->id);
        const uint32_t both =
            COMPUTE(&g.builder, (SpvOp)ONE_OF(SpvOpIAddCarry, SpvOpISubBorrow, SpvOpUMulExtended), pair, a, b);
        return OP(CompositeExtract, type, both, roll(2));
    }
    return OP_AS(ONE_OF(SpvOpIAdd, SpvOpIAdd, SpvOpISub, SpvOpIMul, SpvOpBitwiseXor, SpvOpBitwiseAnd, SpvOpBitwiseOr),
                 type, a, b);
}

/* ---- Booleans ---- */

static uint32_t boolean_operation(Type *type, uint32_t depth) {
    const uint32_t choice = roll(10);
    if (choice == 0) return OP(LogicalNot, type, expression(type, depth));
    if (choice == 1 && type->kind == BOOL) {
        const uint32_t several = expression(composite_type(VECTOR, type, 2 + roll(3)), depth);
        return OP_AS(ONE_OF(SpvOpAny, SpvOpAll), type, several);
    }
    const Kind kind = choice < 4 ? BOOL : choice < 6 && with(WITH_FLOATS) ? FLOAT : INT;
    Type *operands = kind == BOOL ? type : shaped_like(type, any_scalar(kind));
    const uint32_t a = expression(operands, depth), b = expression(operands, depth);
    const uint32_t op = kind == BOOL  ? SpvOpLogicalEqual + roll(4)
                        : kind == INT ? SpvOpIEqual + roll(10)
                                      : SpvOpFOrdEqual + roll(12);
    const uint32_t answer = OP_AS(op, type, a, b);
    return one_in(4) ? OP(LogicalNot, type, answer) : answer;
}

uint32_t arithmetic(Type *type, uint32_t depth) {
    const Kind kind = scalar_of(type)->kind;
    return (kind == BOOL ? boolean_operation : kind == INT ? integer_operation : float_operation)(type, depth);
}
