// The constant evaluator: takes constants apart into lanes, computes, and puts the result together.
//
//     %v = OpConstantComposite %vec2 %1 %2
//     %r = OpDot %float %v %v                   =>   %r = OpConstant %float 5
#include "opt/fold_rules.h"

// ---- The floating-point environment ----

// The caller may round another way, flush denormals or trap. Saving a whole fenv_t takes longer than most folds.
#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
typedef unsigned Environment;
static void enter_default_environment(Environment *saved) {
    *saved = _mm_getcsr();
    if ((*saved & ~(unsigned)_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
}
static void restore_environment(const Environment *saved) {
    if ((*saved & ~(unsigned)_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(*saved);
}
#else
#include <fenv.h>
typedef fenv_t Environment;
static void enter_default_environment(Environment *saved) {
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}
static void restore_environment(const Environment *saved) { fesetenv(saved); }
#endif

// ---- Constants as lanes ----

// A scalar, vector or matrix, column by column.
typedef struct Numbers {
    Inst *scalar;
    uint32_t width, rows, count;
    uint64_t bits[MAX_VECTOR_LANES];
} Numbers;

static bool is_float(const Numbers *numbers) { return numbers->scalar->op == OpTypeFloat; }

// 0 for a type whose format the evaluator does not know.
static uint32_t lane_width(const Inst *scalar) {
    if (scalar->op == OpTypeBool) return 1;
    const uint32_t width = type_width(scalar);
    if (scalar->op == OpTypeFloat && !is_ieee_float(scalar)) return 0;
    return width == 8 || width == 16 || width == 32 || width == 64 ? width : 0;
}

static bool set_shape(Numbers *numbers, Inst *type) {
    const uint32_t columns = type->op == OpTypeMatrix ? ir_literal(type, 0) : 1;
    Inst *column = type->op == OpTypeMatrix ? type->refs[0] : type;
    numbers->scalar = type_scalar(column);
    numbers->width = lane_width(numbers->scalar);
    numbers->rows = type_lanes(column);
    numbers->count = numbers->rows * columns;
    return numbers->width && numbers->rows - 1 < MAX_VECTOR_LANES && columns - 1 < MAX_VECTOR_LANES &&
           numbers->count <= MAX_VECTOR_LANES;
}

// One of `count` members of a constant; a null stands for each of its own. NULL for any other value.
static const Inst *part_of(const Inst *constant, uint32_t index, uint32_t count) {
    if (constant->op == OpConstantNull) return constant;
    return constant->op == OpConstantComposite && constant->ref_count == count ? ir_ref(constant, index) : NULL;
}

static bool read_numbers(Numbers *numbers, const Inst *constant) {
    if (!set_shape(numbers, constant->type)) return false;
    const uint32_t rows = numbers->rows;
    for (uint32_t i = 0; i < numbers->count; i++) {
        const Inst *part = constant;
        if (part->type->op == OpTypeMatrix) part = part_of(part, i / rows, numbers->count / rows);
        if (part && part->type->op == OpTypeVector) part = part_of(part, i % rows, rows);
        if (!part || (!constant_bits(part, &numbers->bits[i]) && part->op != OpConstantNull)) return false;
        numbers->bits[i] &= width_mask(numbers->width);
    }
    return true;
}

Inst *constant_composite(Module *module, Inst *type, Refs members) {
    if (!members.count || type_member_count(type) != members.count) return NULL;
    return ir_intern(module, OpConstantComposite, type, members, NO_LITERALS);
}

static Inst *write_numbers(Module *module, Inst *type, const Numbers *numbers) {
    Inst *parts[MAX_VECTOR_LANES] = {0};
    for (uint32_t i = 0; i < numbers->count; i++) {
        const bool repeats = i && numbers->bits[i] == numbers->bits[i - 1];
        parts[i] = repeats ? parts[i - 1] : constant_scalar(module, numbers->scalar, numbers->bits[i]);
    }
    if (type == numbers->scalar) return parts[0];
    uint32_t count = numbers->count;
    if (type->op == OpTypeMatrix) {
        count /= numbers->rows;
        for (uint32_t i = 0; i < count; i++) {
            parts[i] = constant_composite(module, type->refs[0], (Refs){parts + i * numbers->rows, numbers->rows});
            if (!parts[i]) return NULL;
        }
    }
    return constant_composite(module, type, (Refs){parts, count});
}

Inst *constant_splat(Module *module, Inst *type, uint64_t bits) {
    Numbers numbers;
    if (!set_shape(&numbers, type)) return NULL;
    for (uint32_t i = 0; i < numbers.count; i++) numbers.bits[i] = bits & width_mask(numbers.width);
    return write_numbers(module, type, &numbers);
}

// The scalar that a constant has in every lane, a null, or the constant itself if its lanes differ.
static ALWAYS_INLINE const Inst *common_lane(const Inst *constant) {
    if (constant->op != OpConstantComposite || constant->type->op != OpTypeVector || !constant->ref_count)
        return constant;
    for (uint32_t i = 1; i < constant->ref_count; i++)
        if (constant->refs[i] != constant->refs[0]) return constant;
    return ir_ref(constant, 0);
}

bool constant_splat_bits(const Inst *constant, uint64_t *bits) {
    const Inst *lane = common_lane(constant);
    return (constant_bits(lane, bits) || lane->op == OpConstantNull) && lane_width(type_scalar(lane->type));
}

double constant_splat_float(const Inst *constant) {
    const Inst *lane = common_lane(constant);
    if (lane->op == OpConstantNull) return is_ieee_float(type_scalar(lane->type)) ? 0 : NAN;
    if (lane->op != OpConstant || !is_ieee_float(lane->type)) return NAN;
    uint64_t bits = 0;
    constant_bits(lane, &bits);
    return float_decode_ordinary(bits, type_width(lane->type));
}

// ---- Operations ----

typedef struct Evaluation {
    uint32_t op, operand_count;
    Wanted wanted;
    Numbers operands[MAX_OPERANDS], result;
} Evaluation;

static bool evaluate_lanes(Evaluation *e) {
    const uint32_t op = e->op;
    const bool from_integer = op == OpConvertSToF || op == OpConvertUToF;
    const bool uses_floats = from_integer || is_float(&e->operands[0]);
    const bool gives_integer = op == OpConvertFToS || op == OpConvertFToU;
    const bool gives_bool = e->result.width == 1 && !from_integer;
    if (uses_floats && !gives_integer && !gives_bool && !is_float(&e->result)) return false;
    LaneOperation lane = {
        .op = op, .width = e->operands[0].width, .result_width = e->result.width, .wanted = e->wanted};
    for (uint32_t i = 0; i < e->result.count; i++) {
        for (uint32_t k = 0; k < e->operand_count; k++) {
            const Numbers *operand = &e->operands[k];
            if (operand->count != 1 && operand->count != e->result.count) return false;
            lane.operands[k] = operand->bits[operand->count == 1 ? 0 : i];
        }
        if (!(uses_floats ? evaluate_float_lane : evaluate_integer_lane)(&lane, &e->result.bits[i])) return false;
    }
    return true;
}

// Lays the low `from_width` bits of each lane end to end, and cuts them up again.
static bool regroup_bits(const Numbers *from, uint32_t from_width, Numbers *to, uint32_t to_width) {
    if (from->count * from_width != to->count * to_width || from_width % 8 || to_width % 8) return false;
    memset(to->bits, 0, sizeof to->bits);
    for (uint32_t bit = 0; bit < to->count * to_width; bit += 8)
        to->bits[bit / to_width] |= (from->bits[bit / from_width] >> bit % from_width & 0xFF) << bit % to_width;
    return true;
}

// The field that a pack or unpack instruction gives each lane. A scale of 0 means a 16-bit float.
static bool evaluate_packing(Evaluation *e, bool packs, uint32_t width, double scale, bool is_signed) {
    Numbers *from = &e->operands[0], *to = &e->result;
    if (e->wanted == WANT_EXACT || from->width != 32 || to->width != 32) return false;
    if (!packs && !regroup_bits(from, 32, to, width)) return false;
    Numbers *lanes = packs ? from : to;
    for (uint32_t i = 0; i < lanes->count; i++) {
        const uint64_t bits = lanes->bits[i];
        const double low = is_signed ? -1 : 0, whole = is_signed ? (double)sign_extend(bits, width) : (double)bits;
        double value = packs ? float_decode(bits, 32) : scale == 0 ? float_decode(bits, 16) : whole / scale;
        if (isnan(value)) return false;
        if (scale != 0) value = value < low ? low : value > 1 ? 1 : value;
        if (packs && scale != 0)
            lanes->bits[i] = (uint64_t)(int64_t)round_half_even(value * scale);
        else
            lanes->bits[i] = float_encode(value, packs ? 16 : 32);
    }
    return !packs || regroup_bits(from, width, to, 32);
}

static double dot(const double *a, uint32_t a_step, const double *b, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += a[i * a_step] * b[i];
    return sum;
}

// Products of vectors and matrices, and the geometric functions. Lanes past an operand's last read as zero.
static bool evaluate_geometry(Evaluation *e) {
    double x[2][MAX_VECTOR_LANES] = {{0}};
    if (e->wanted == WANT_EXACT || !is_float(&e->result) || e->operand_count > 2) return false;
    for (uint32_t k = 0; k < e->operand_count; k++) {
        if (!is_float(&e->operands[k])) return false;
        for (uint32_t i = 0; i < e->operands[k].count; i++)
            x[k][i] = float_decode(e->operands[k].bits[i], e->operands[k].width);
    }
    double *a = x[0], *b = x[1];
    const uint32_t size = e->operands[0].count;
    if (e->op == OpGlslDistance)
        for (uint32_t i = 0; i < size; i++) a[i] -= b[i];
    // Every product is that of a matrix of `rows` by `inner` and one of `inner` rows.
    const uint32_t inner = e->op == OpOuterProduct ? 1 : e->operands[e->operand_count - 1].rows, rows = size / inner;
    for (uint32_t i = 0; i < e->result.count; i++) {
        double r = 0;
        switch (e->op) {
        case OpGlslLength:
        case OpGlslDistance: r = sqrt(dot(a, 1, a, size)); break;
        case OpGlslNormalize: r = a[i] / sqrt(dot(a, 1, a, size)); break;
        case OpGlslCross: r = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]; break;
        case OpGlslReflect: r = a[i] - 2 * dot(a, 1, b, size) * b[i]; break;
        default:
            if (!rows || (i / rows + 1) * inner > MAX_VECTOR_LANES) return false;
            r = dot(a + i % rows, rows, b + i / rows * inner, inner);
        }
        if (!isfinite(r)) return false;
        e->result.bits[i] = float_encode(r, e->result.width);
    }
    return true;
}

static NEVER_INLINE bool evaluate(Evaluation *e) {
    const Numbers *first = &e->operands[0];
    Numbers *result = &e->result;
    switch (e->op) {
    case OpBitcast:
    case OpGlslPackDouble2x32:
    case OpGlslUnpackDouble2x32: return regroup_bits(first, first->width, result, result->width);
    case OpAny:
    case OpAll:
        result->bits[0] = e->op == OpAll;
        for (uint32_t i = 0; i < first->count; i++)
            if (first->bits[i] != (e->op == OpAll)) result->bits[0] = e->op != OpAll;
        return result->count == 1;
    case OpTranspose:
        if (first->count != result->count || first->rows * result->rows != first->count) return false;
        for (uint32_t i = 0; i < result->count; i++)
            result->bits[i] = first->bits[i % result->rows * first->rows + i / result->rows];
        return true;
    case OpGlslPackSnorm4x8:
    case OpGlslUnpackSnorm4x8: return evaluate_packing(e, e->op == OpGlslPackSnorm4x8, 8, INT8_MAX, true);
    case OpGlslPackUnorm4x8:
    case OpGlslUnpackUnorm4x8: return evaluate_packing(e, e->op == OpGlslPackUnorm4x8, 8, UINT8_MAX, false);
    case OpGlslPackSnorm2x16:
    case OpGlslUnpackSnorm2x16: return evaluate_packing(e, e->op == OpGlslPackSnorm2x16, 16, INT16_MAX, true);
    case OpGlslPackUnorm2x16:
    case OpGlslUnpackUnorm2x16: return evaluate_packing(e, e->op == OpGlslPackUnorm2x16, 16, UINT16_MAX, false);
    case OpGlslPackHalf2x16:
    case OpGlslUnpackHalf2x16: return evaluate_packing(e, e->op == OpGlslPackHalf2x16, 16, 0, false);
    case OpDot:
    case OpVectorTimesMatrix:
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix:
    case OpOuterProduct:
    case OpGlslLength:
    case OpGlslDistance:
    case OpGlslNormalize:
    case OpGlslCross:
    case OpGlslReflect: return evaluate_geometry(e);
    default: return evaluate_lanes(e);
    }
}

Inst *evaluate_numbers(Module *module, uint32_t op, Inst *type, Refs operands, Wanted wanted) {
    Evaluation e;
    e.op = op;
    e.operand_count = operands.count;
    e.wanted = wanted;
    if (!operands.count || operands.count > MAX_OPERANDS || !set_shape(&e.result, type)) return NULL;
    for (uint32_t i = 0; i < operands.count; i++)
        if (!operands.items[i] || !read_numbers(&e.operands[i], operands.items[i])) return NULL;
    Environment saved;
    enter_default_environment(&saved);
    const bool known = evaluate(&e);
    restore_environment(&saved);
    return known && type_is_computable(module, e.result.scalar) ? write_numbers(module, type, &e.result) : NULL;
}

Inst *combine_constants(Module *module, const Inst *root, uint32_t op, Inst *j, Inst *k) {
    if (!j || !k) return NULL;
    Inst *type = j->type->op == OpTypeVector ? j->type : k->type;
    return evaluate_numbers(module, op, type, REFS(j, k),
                            root->flags & FLAG_RELAXED ? WANT_IN_HALF_RANGE : WANT_IN_RANGE);
}

// ---- Composites ----

static Inst *evaluate_extract(Module *module, Inst *composite, Literals path) {
    for (uint32_t i = 0; composite && i < path.count; i++)
        composite = constant_member(module, composite, path.items[i]);
    return composite;
}

// Builds each level of the path again, from the inside out.
static Inst *evaluate_insert(Module *module, Inst *value, Inst *composite, Literals path) {
    while (value && path.count--) {
        Inst *parent = evaluate_extract(module, composite, path);
        const uint32_t count = parent ? type_member_count(parent->type) : 0;
        if (!parent || path.items[path.count] >= count || count > UINT16_MAX - 3) return NULL;
        Inst **members = ARENA_ARRAY(module->arena, Inst *, count);
        for (uint32_t i = 0; i < count; i++) {
            members[i] = i == path.items[path.count] ? value : constant_member(module, parent, i);
            if (!members[i]) return NULL;
        }
        value = constant_composite(module, parent->type, (Refs){members, count});
    }
    return value;
}

// A shuffle picks from the lanes of its operands, and a construct takes them all.
static Inst *evaluate_gather(Module *module, const Inst *inst, Inst *const *operands) {
    Inst *lanes[2 * MAX_VECTOR_LANES], *picked[MAX_VECTOR_LANES];
    uint32_t count = 0;
    for (uint32_t k = 0; k < inst->ref_count; k++) {
        Inst *operand = operands[k];
        for (uint32_t i = 0; i < type_lanes(operand->type); i++) {
            Inst *lane = operand->type->op == OpTypeVector ? constant_member(module, operand, i) : operand;
            if (!lane || lane->type != inst->type->refs[0] || count == COUNT_OF(lanes)) return NULL;
            lanes[count++] = lane;
        }
    }
    if (inst->op != OpVectorShuffle) return constant_composite(module, inst->type, (Refs){lanes, count});
    if (!count || inst->literal_count > MAX_VECTOR_LANES) return NULL;
    for (uint32_t i = 0; i < inst->literal_count; i++)
        picked[i] = lanes[ir_literal(inst, i) < count ? ir_literal(inst, i) : 0];
    return constant_composite(module, inst->type, (Refs){picked, inst->literal_count});
}

static Inst *evaluate_instruction(Module *module, const Inst *inst, Inst *const *operands) {
    const Refs refs = {operands, inst->ref_count};
    uint64_t condition = 0;
    switch (inst->op) {
    case OpCopyObject: return operands[0];
    case OpCompositeExtract: return evaluate_extract(module, operands[0], literals_from(inst, 0));
    case OpCompositeInsert: return evaluate_insert(module, operands[0], operands[1], literals_from(inst, 0));
    case OpCompositeConstruct:
    case OpVectorShuffle:
        return inst->type->op == OpTypeVector ? evaluate_gather(module, inst, operands)
                                              : constant_composite(module, inst->type, refs);
    case OpSelect:
        if (splat_bits(operands[0], &condition)) return operands[condition ? 1 : 2];
        break;
    case OpUConvert:
    case OpSConvert:
        if (inst->flags & FLAG_DECORATED) return NULL; // it may saturate
        break;
    default: break;
    }
    return evaluate_numbers(module, inst->op, inst->type, refs, inst->flags & FLAG_EXACT ? WANT_EXACT : WANT_ANY);
}

Inst *fold_evaluate(Module *module, const Inst *inst, Inst *const *operands) {
    for (uint32_t i = 0; i < inst->ref_count; i++)
        if (!is_constant(operands[i])) return NULL;
    Inst *result = evaluate_instruction(module, inst, operands);
    return result && result->type == inst->type && is_constant(result) ? result : NULL;
}
