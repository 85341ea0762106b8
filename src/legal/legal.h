// The steps of legalisation for SPIR-V. Each takes a function that has a body; legalize.c puts them in order.
#ifndef HONE_LEGAL_LEGAL_H
#define HONE_LEGAL_LEGAL_H

#include "ir/ir.h"

// Makes the type of a pointer or resource follow from its operands, which must have been repaired, and converts data
// between layouts. May replace `inst`.
void repair_types(Module *module, Inst *inst);

// The Offset operand of an image access; NULL if `inst` has none.
Inst *texel_offset_of(const Inst *inst);

// Puts NonUniform on each resource that a non-uniform index selects.
void spread_non_uniform(Module *module, Function *function);

// Is it a load of an aggregate that may only be read in parts?
bool is_too_wide(const Module *module, const Inst *load);

// Reads per-vertex inputs, and aggregates of descriptors, one part at a time. Returns true if it changed the function.
bool narrow_loads(Module *module, Function *function);

// Leaves no resource in a phi, select, composite or variable; sweep must follow. Returns false if it could only move
// the phis into variables.
bool resolve_choices(Module *module, Function *function, bool privates);

static inline bool is_interpolation(const Inst *inst) {
    return inst->op >= OpGlslInterpolateAtCentroid && inst->op <= OpGlslInterpolateAtOffset && inst->ref_count;
}

// Makes each interpolation of a variable that is no input take its value instead, so that it can be promoted. Returns
// true if the function then has an interpolation of a value.
bool load_interpolants(Module *module, Function *function);

// Promotes the variables that such values pass through, and no others.
void promote_interpolated(Module *module, Function *function, bool privates);

// Makes each interpolation of a value take the input that it came from. If there is none, that is an error with
// `must_succeed`. Returns true if it changed the function.
bool fix_interpolation(Module *module, Function *function, bool must_succeed);

// Leaves one critical section in an entry point, around all that it had.
void place_interlock(Module *module, Function *function);

#endif
