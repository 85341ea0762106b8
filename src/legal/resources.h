// Resources are the values that Vulkan lets a shader use but not choose or keep: images, samplers, acceleration
// structures and logical pointers. This is what the files that legalise them share.
#ifndef HONE_LEGAL_RESOURCES_H
#define HONE_LEGAL_RESOURCES_H

#include "legal/places.h"

static inline bool type_is_resource(const Inst *type) {
    if (!(type->flags & FLAG_OPAQUE)) return false;
    return type_is_handle(type) || type->op == OpTypeAccelerationStructureKHR ||
           type_storage_class(type) != NOT_A_POINTER;
}

// Is it a resource that the module's capabilities do not let pass through a phi, a select or memory?
bool type_is_restricted(const Module *module, const Inst *type);

// The type, or a member at any depth, for which type_is_restricted holds; NULL if there is none.
const Inst *type_find_restricted(const Module *module, const Inst *type);

// Is it a resource that a copy of the instruction would give again, anywhere that its operands are available?
bool is_derived_resource(Inst *inst);

// A variable that is bound to a descriptor, or to an array or struct of them.
bool is_descriptor(const Module *module, const Inst *inst);

// How many indices lead from the place's root, a descriptor, to one buffer or resource. Counts no further than one past
// the end of the path.
uint32_t descriptor_depth(const Place *place);

// A resource that is one of several, each of which has a key.
typedef struct Option {
    Inst *resource; // a tree of derived resources: only ever copied, so it need not be in a block
    uint32_t key;
} Option;

typedef struct Choice {
    Inst *subject; // the instruction that gives the chosen resource
    Inst *token;   // the 32-bit key; or a vector of that and the operands for which `is_carried` holds, in preorder
    const Option *options;
    uint32_t option_count;
    bool is_uniform; // all invocations choose alike; dispatch_choices finds this out
} Choice;

typedef VECTOR(Choice) ChoiceVector;

// Is this operand of a derived resource a value that exists only at run time?
static inline bool is_carried(const Inst *operand) { return operand->block && !type_is_resource(operand->type); }

// Repeats each instruction that uses a subject, or a resource derived from one, under a switch with a case for each
// option. The subjects are dead afterwards, unless a phi or a terminator uses them.
void dispatch_choices(Module *module, Function *function, ChoiceVector choices);

// Marks the values that are surely the same in all invocations, and returns the mark. Constants are left unmarked.
uint32_t mark_uniform(Module *module, Function *function);

// Turns a sample with an implicit level of detail into one with gradients, which it takes just before itself. Returns
// any other instruction as it is.
Inst *sample_with_gradients(Module *module, Inst *sample);

#endif
