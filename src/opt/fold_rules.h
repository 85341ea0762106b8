// What the families of folding rules share. Each rule returns what fold_inst does, and never adds to the work that a
// shader does even if the instructions that it looks through stay alive.
#ifndef HONE_OPT_FOLD_RULES_H
#define HONE_OPT_FOLD_RULES_H

#include "opt/fold.h"
#include "opt/fold_number.h"

#include <math.h>

// ---- Constants ----

// A type with an encoding, such as bfloat16 or an 8-bit float, has other bits and another range.
static inline bool is_ieee_float(const Inst *scalar) {
    const uint32_t width = scalar->op == OpTypeFloat && scalar->literal_count == 1 ? ir_literal(scalar, 0) : 0;
    return width == 32 || width == 16 || width == 64;
}

// The constant that an operation on scalars, vectors or matrices gives, or NULL.
Inst *evaluate_numbers(Module *module, uint32_t op, Inst *type, Refs operands, Wanted wanted);

// `j op k` in the wider of their types, for a rule that regroups `root`; NULL if a float overflows or underflows.
Inst *combine_constants(Module *module, const Inst *root, uint32_t op, Inst *j, Inst *k);

// The constant of `type` with these members, each a constant; NULL if `type` has some other number of them.
Inst *constant_composite(Module *module, Inst *type, Refs members);

// A scalar, or a vector with `bits` in every lane; NULL for another type.
Inst *constant_splat(Module *module, Inst *type, uint64_t bits);

// Gets the bits of a constant scalar, or of a constant vector whose lanes are equal.
bool constant_splat_bits(const Inst *constant, uint64_t *bits);
static inline bool splat_bits(const Inst *inst, uint64_t *bits) {
    return is_constant(inst) && constant_splat_bits(inst, bits);
}

// The same as a float; NaN for any other value. The caller may trap on `<` with a NaN, so order these with isless.
double constant_splat_float(const Inst *constant);
static inline double splat_float(const Inst *inst) { return is_constant(inst) ? constant_splat_float(inst) : NAN; }

// ---- Matching and rewriting ----

// May a rule for `root` work from the operands of `inner`? They may be outside the range of a relaxed root.
static inline bool can_absorb(const Inst *root, const Inst *inner) {
    return !(inner->flags & (FLAG_EXACT | FLAG_DECORATED)) && !(root->flags & ~inner->flags & FLAG_RELAXED);
}

static inline bool absorbs(const Inst *root, const Inst *inner, uint32_t op) {
    return inner->op == op && can_absorb(root, inner);
}

// Leaves a binary instruction for `regroup` to look at, once its operands' other uses are known.
static inline void offer_regrouping(Inst *inst) {
    if (inst->refs[0]->op == inst->refs[1]->op) inst->flags |= FLAG_REGROUP;
}

// Splits a binary instruction into a constant operand and the other.
static inline bool split_constant(const Inst *inst, Inst **other, Inst **constant) {
    const bool is_left = is_constant(ir_ref(inst, 0));
    *constant = ir_ref(inst, !is_left);
    *other = ir_ref(inst, is_left);
    return is_constant(*constant);
}

// The type of the member at `path`, or NULL.
Inst *type_at(Inst *type, Literals path);

// Is `inst` an extract from `source` whose path starts with `prefix` and has `more` indices after it?
bool extracts_from(const Inst *inst, const Inst *source, Literals prefix, uint32_t more);

// The scalar that a construct repeats in every lane, or NULL.
Inst *splat_scalar(const Inst *vector);

// fold_emit, but NULL once rules nest too deeply, or if an operand is NULL.
Inst *fold_make(Folder *folder, uint32_t op, Inst *type, Refs refs, Literals literals);

// Makes `inst` another operation, in place if that fits; NULL if an operand is NULL.
Inst *fold_become(Folder *folder, Inst *inst, uint32_t op, Refs refs);

// Lets `value` stand in for `inst`, through a bitcast if their integer types differ in signedness.
Inst *fold_to(Folder *folder, Inst *inst, Inst *value);

// ---- The families ----

Inst *fold_extract(Folder *folder, Inst *inst);
Inst *fold_insert(Folder *folder, Inst *inst);
Inst *fold_construct(Folder *folder, Inst *inst);
Inst *fold_copy_logical(Folder *folder, Inst *inst);
Inst *fold_dynamic_lane(Folder *folder, Inst *inst);
Inst *fold_gather(Folder *folder, Inst *inst); // a construct, shuffle or insert that gives a vector

// Where a lane's value can be had: as a scalar, in a vector, or both. With neither, it is undefined.
typedef struct Lane {
    Inst *scalar, *vector;
    uint32_t index;
} Lane;

// Follows a lane back through constructs, shuffles and inserts.
Lane trace_lane(Module *module, Inst *vector, uint32_t index);

// Where several lanes are extracts that reach through an aggregate into one vector, extracts that vector for them.
void find_enclosing_vectors(Folder *folder, Lane *lanes, uint32_t count);

Inst *fold_sum(Folder *folder, Inst *inst); // addition, subtraction and negation, of integers or floats
Inst *fold_integer(Folder *folder, Inst *inst);
Inst *fold_conversion(Folder *folder, Inst *inst);
Inst *fold_integer_comparison(Folder *folder, Inst *inst);
Inst *fold_float_comparison(Folder *folder, Inst *inst); // <, >, <= or >=
Inst *fold_logical(Folder *folder, Inst *inst);
Inst *fold_select(Folder *folder, Inst *inst);
Inst *fold_over_select(Folder *folder, Inst *inst);
Inst *fold_product(Folder *folder, Inst *inst); // float multiplication and division
Inst *fold_linear_algebra(Folder *folder, Inst *inst);
Inst *fold_function(Folder *folder, Inst *inst); // GLSL.std.450

#endif
