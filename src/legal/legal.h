// The steps of legalisation for SPIR-V. Each takes a function that has a body; legalize.c puts them in order.
#ifndef HONE_LEGAL_LEGAL_H
#define HONE_LEGAL_LEGAL_H

#include "legal/legalize.h"

// Makes the type of a pointer or resource follow from its operands, which must have been repaired, and converts data
// between layouts. May replace `inst`.
void repair_types(Module *module, Inst *inst);

// Puts a load and a store, both repaired, before `position`. The pointers must be typed.
void emit_copy(Module *module, Inst *position, Inst *target, Inst *source);

// The member number under which label_accesses names a texel offset. Any other operand goes by its own number.
enum { OFFSET_LABEL = 2 };

// Makes the Offset operand of an image access a ConstOffset if it can be one.
void repair_offset(Module *module, Inst *inst);

// The texel offset of `inst`, if that must be a constant and is not; else NULL.
Inst *variable_offset_of(const Inst *inst);

// Marks for unrolling the loops whose counters the offsets of `accesses` depend on. Returns true if it marked any.
bool unroll_for_offsets(Module *module, InstVector accesses);

static inline bool is_query_copy(const Inst *inst) {
    return inst->op == OpStore && ir_ref(inst, 1)->type->op == OpTypeRayQueryKHR;
}

// Makes each copy of a ray query a pointer to it; promote must follow. Returns false if it cannot.
bool alias_queries(Module *module, Function *function);

// Puts NonUniform on each resource that a non-uniform index selects.
void spread_non_uniform(Module *module, Function *function);

// Is it a load of an aggregate for narrow_loads to look at?
bool may_be_too_wide(const Module *module, const Inst *load);

// Replaces an extract from a load by a load of that part, which it returns; NULL if there is no such part.
Inst *replace_by_load(Module *module, Inst *extract);

// Reads per-vertex inputs, aggregates of descriptors and large, little used ones one part at a time. Returns true if it
// changed the function.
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

// Makes each interpolation of a value take the input that it came from, or fails the call if there is none.
void fix_interpolation(Module *module, Function *function);

static inline bool is_interlock(const Inst *inst) {
    return inst->op == OpBeginInvocationInterlockEXT || inst->op == OpEndInvocationInterlockEXT;
}

// Leaves one critical section in an entry point, around all that it had.
void place_interlock(Module *module, Function *function);

#endif
