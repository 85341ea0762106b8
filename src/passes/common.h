// What the passes of this folder share. Lists are made in the scratch arena.
#ifndef HONE_PASSES_COMMON_H
#define HONE_PASSES_COMMON_H

#include "ir/annotations.h"
#include "ir/types.h"
#include "passes/passes.h"
#include "spirv/grammar.h"
#include "spirv/spirv.h"

#define ABSENT UINT32_MAX // for decoration_value

// Appends the function's own instruction, its parameters and its code. Each value comes before its uses, phis aside.
void list_function(Module *module, Function *function, InstVector *list);

// Every function as list_function gives it; the second lists the live globals first.
InstVector list_code(Module *module);
InstVector list_module(Module *module);

// Lists the functions that an entry point reaches, and gives them and the global variables that they use `mark`.
InstVector list_reached(Module *module, const Inst *entry_point, uint32_t mark);

// Gives an instruction of a block other operands, and returns the record that now stands for it.
Inst *rebuild(Module *module, Inst *inst, Refs refs, Literals literals);

// Sets `bits` in the memory or image operand mask of `access`. `scope`, unless NULL, becomes its last operand.
Inst *add_access_bits(Module *module, Inst *access, uint32_t bits, Inst *scope);

// A copy of a global variable that points at another type.
Inst *copy_variable(Module *module, const Inst *variable, Inst *pointee);

// An array type like `array`, of other elements.
Inst *array_of(Module *module, const Inst *array, Inst *element);

void set_decoration(Module *module, Inst *inst, uint32_t decoration, uint32_t value);
void append_to_name(Module *module, Inst *inst, const char *suffix);
void remove_extension(Module *module, const char *name);
void remove_capability(Module *module, uint32_t capability);

// The module's OpMemoryModel, whose literals are {addressing model, memory model}.
Inst *memory_model_of(Module *module);

static inline bool is_debug_use(const Module *module, const Inst *user) {
    return op_has(user->op, TRAIT_DEBUG) || is_debug_record(module, user);
}

static inline bool is_non_semantic(const Inst *import) {
    return string_starts_with(literals_from(import, 0), "NonSemantic.");
}

#endif
