// Giving specialisation constants their values.
#ifndef HONE_SPECIALIZE_CONSTANTS_H
#define HONE_SPECIALIZE_CONSTANTS_H

#include "opt/options.h"

bool spec_is_scalar(const Inst *inst); // an OpSpecConstant, or a boolean one
uint64_t spec_default(const Inst *scalar);

// What an OpSpecConstantOp does, as an instruction outside any block; NULL if that is not a pure operation.
const Inst *spec_operation(Module *module, const Inst *inst);

// Gets the SpecId of a scalar specialisation constant. False for anything else.
bool spec_id_of(const Module *module, const Inst *inst, uint32_t *id);

// Makes the low bits of `bits` the default of a scalar specialisation constant.
void spec_set_default(Inst *constant, uint64_t bits);

// Replaces each composite and operation that has only constant operands by its value, and with `freeze` each scalar by
// its default. Returns the mark of the types whose size that has changed, with a note of 0; or 0 if there are none.
uint32_t spec_fold(Module *module, bool freeze);

// Each fails the call if the values are ones that SPIR-V or Vulkan forbids there. The second takes what spec_fold
// returned. An OpSpecConstant that is still left must do for every value from 2 up.
void spec_check_type(Module *module, const Inst *type);
void spec_check_module(Module *module, uint32_t resized);

// The flags. A list of values is "ID:VALUE ID:VALUE ...".
bool is_spec_value_list(const char *text);
void set_spec_defaults(Module *module, const hone_options *options, const char *list);
void freeze_spec_constants(Module *module, const hone_options *options, const char *argument);
void fold_spec_constants(Module *module, const hone_options *options, const char *argument);

#endif
