// The steps of legalisation for SPIR-V. Each takes a function that has a body; legalize.c puts them in order.
#ifndef HONE_LEGAL_LEGAL_H
#define HONE_LEGAL_LEGAL_H

#include "ir/ir.h"

// Makes the types of pointers and resources follow from their operands, and converts data between layouts. Returns true
// if it added code.
bool repair_types(Module *module, Function *function);

// The Offset operand of an image access; NULL if `inst` has none.
Inst *texel_offset_of(const Inst *inst);

// Puts NonUniform on each resource that a non-uniform index selects.
void spread_non_uniform(Module *module, Function *function);

// Reads per-vertex inputs, and aggregates of descriptors, one part at a time. Returns true if it changed the function.
bool narrow_loads(Module *module, Function *function);

// Leaves no resource in a phi, select, composite or variable; sweep must follow. Returns false if it could only move
// the phis into variables.
bool resolve_choices(Module *module, Function *function);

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

// Makes arrays of arrays of descriptors one-dimensional.
void flatten_descriptor_arrays(Module *module);

// Records on each access which source variable its resources are read from, for check_function to name.
void label_accesses(Module *module, Function *function);

// Fails the call if the function is not legal. Removes the labels.
void check_function(Module *module, Function *function);
void check_variable(Module *module, const Inst *user, const Inst *variable);

#endif
