// Legalisation, as the pipeline and the table of flags see it.
#ifndef HONE_LEGAL_LEGALIZE_H
#define HONE_LEGAL_LEGALIZE_H

#include "opt/options.h"

// Runs before the engines. Returns `engines`, with any others that they turn out to need.
uint32_t legalize_prepare(Module *module, uint32_t engines);

// Does it use a resource, an input or a constant that only its callers can supply in a legal form?
bool is_illegal_alone(const Module *module, const Function *function);

// Repairs what the engines have left in a function that stays. Returns true if they must run again, and then this.
bool legalize_function(Module *module, Function *function, uint32_t engines, bool privates);

// Runs after the last step, and fails the call if the module is not legal.
void check_legality(Module *module, const hone_options *options);

// Notes on each access which source variables its resources are read from, for check_legality to name. The module
// cannot be written afterwards.
void label_accesses(Module *module);

Pass fix_storage_classes, fix_call_arguments, place_interlocks;
Pass split_all_descriptors, split_descriptor_arrays, split_descriptor_structs;
Pass switch_on_descriptor_indices, flatten_descriptor_arrays;

#endif
