// The offsets, strides and alignments that data has in a buffer, and nowhere else.
#ifndef HONE_LEGAL_LAYOUTS_H
#define HONE_LEGAL_LAYOUTS_H

#include "ir/types.h"

typedef bool TypeTest(const Module *module, const Inst *type);

// The type, or a member of its structs and arrays at any depth, that has all of `flags` and passes `test`; or NULL.
const Inst *type_find(const Module *module, const Inst *type, uint16_t flags, TypeTest *test);

// Does the type, or any member, have the offsets or strides that only buffers may have?
bool has_layout(const Module *module, const Inst *type);

// Gives a Function or Private variable a type without layout. Its accesses must be repaired afterwards.
void drop_layout(Module *module, Inst *variable);

// The size of the widest scalar in a type, which is all the alignment that every layout promises.
uint32_t scalar_alignment(const Module *module, const Inst *type);

// Are they both structs or both arrays, with as many members?
bool have_same_shape(const Inst *a, const Inst *b);
bool differ_only_in_layout(Module *module, const Inst *a, const Inst *b);

// Gives an aggregate a type that differs from its own only in layout, with code before `position`. Returns any other
// value as it is.
Inst *convert_layout(Module *module, Inst *position, Inst *value, Inst *type);

#endif
