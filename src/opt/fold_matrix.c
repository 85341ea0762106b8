// Products of vectors and matrices, and transposition.
//
//     %t = OpTranspose %mat4 %m
//     %r = OpMatrixTimesVector %vec4 %t %v      =>   %r = OpVectorTimesMatrix %vec4 %v %m
#include "opt/fold_rules.h"

enum { MAX_COLUMNS = 4 };

// The lane in which a constant vector has its only 1, the others being 0; or else UINT32_MAX.
static uint32_t unit_lane(const Inst *vector) {
    uint32_t lane = UINT32_MAX;
    if (vector->op != OpConstantComposite) return lane;
    for (uint32_t i = 0; i < vector->ref_count; i++) {
        const double value = splat_float(ir_ref(vector, i));
        if (value == 0) continue;
        if (value != 1 || lane != UINT32_MAX) return UINT32_MAX;
        lane = i;
    }
    return lane;
}

static bool is_identity(const Inst *matrix) {
    if (matrix->op != OpConstantComposite || matrix->type->op != OpTypeMatrix) return false;
    for (uint32_t i = 0; i < matrix->ref_count; i++)
        if (unit_lane(ir_ref(matrix, i)) != i) return false;
    return matrix->ref_count == type_lanes(matrix->type->refs[0]);
}

static Inst *transposed_type(Module *module, const Inst *type) {
    const Inst *column = type->refs[0];
    Inst *row = type_vector(module, type_scalar(type->refs[0]), type_member_count(type));
    return ir_intern(module, OpTypeMatrix, NULL, REFS(row), LITERALS(type_lanes(column)));
}

// The vector that holds a row of a matrix construct in its first lanes, or NULL.
static Inst *find_row(Folder *folder, const Inst *matrix, uint32_t row) {
    Lane lanes[MAX_COLUMNS];
    for (uint32_t i = 0; i < matrix->ref_count; i++) lanes[i] = trace_lane(folder->module, ir_ref(matrix, i), row);
    find_enclosing_vectors(folder, lanes, matrix->ref_count);
    for (uint32_t i = 0; i < matrix->ref_count; i++)
        if (lanes[i].vector != lanes[0].vector || lanes[i].index != i) return NULL;
    return lanes[0].vector;
}

// Front ends spell out a change from rows to columns, element by element.
static Inst *as_transposition(Folder *folder, const Inst *matrix) {
    if (matrix->op != OpCompositeConstruct || matrix->type->op != OpTypeMatrix) return NULL;
    const uint32_t count = type_lanes(matrix->type->refs[0]);
    if (count - 2 > MAX_COLUMNS - 2 || matrix->ref_count - 2U > MAX_COLUMNS - 2 || count * matrix->ref_count <= 4)
        return NULL;
    Inst *rows[MAX_COLUMNS];
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = find_row(folder, matrix, i);
        if (!rows[i]) return NULL;
    }
    static const uint32_t in_order[MAX_COLUMNS] = {0, 1, 2, 3};
    Inst *type = transposed_type(folder->module, matrix->type), *row = type->refs[0];
    for (uint32_t i = 0; i < count; i++)
        if (rows[i]->type != row)
            rows[i] = fold_make(folder, OpVectorShuffle, row, REFS(rows[i], rows[i]),
                                (Literals){in_order, matrix->ref_count});
    Inst *source = fold_make(folder, OpCompositeConstruct, type, (Refs){rows, count}, NO_LITERALS);
    return fold_make(folder, OpTranspose, matrix->type, REFS(source), NO_LITERALS);
}

Inst *fold_linear_algebra(Folder *folder, Inst *inst) {
    for (uint32_t i = 0; i < inst->ref_count; i++) {
        Inst *transposition = as_transposition(folder, inst->refs[i]);
        if (!transposition || transposition == inst->refs[i]) continue;
        inst->refs[i] = transposition;
        return inst;
    }
    Inst *a = inst->refs[0], *b = inst->refs[inst->ref_count - 1], *x = NULL, *k = NULL;
    if (inst->op == OpTranspose) return a->op == OpTranspose ? fold_to(folder, inst, ir_ref(a, 0)) : NULL;
    if (inst->flags & FLAG_EXACT) return NULL;
    if (inst->op == OpMatrixTimesVector && a->op == OpTranspose)
        return fold_become(folder, inst, OpVectorTimesMatrix, REFS(b, ir_ref(a, 0)));
    if (inst->op == OpVectorTimesMatrix && b->op == OpTranspose)
        return fold_become(folder, inst, OpMatrixTimesVector, REFS(ir_ref(b, 0), a));
    if (!split_constant(inst, &x, &k)) return NULL;
    if (splat_float(k) == 0) return constant_splat(folder->module, inst->type, 0);
    if (inst->op == OpMatrixTimesScalar ? splat_float(k) == 1 : is_identity(k)) return fold_to(folder, inst, x);
    const bool picks = inst->op == OpDot || (inst->op == OpMatrixTimesVector && k == b);
    if (!picks || unit_lane(k) == UINT32_MAX) return NULL;
    return fold_make(folder, OpCompositeExtract, inst->type, REFS(x), LITERALS(unit_lane(k)));
}
