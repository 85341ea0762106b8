// The passes that have a flag of their own. Each leaves what it took from the scratch arena for its caller to release.
#ifndef HONE_PASSES_PASSES_H
#define HONE_PASSES_PASSES_H

#include "opt/options.h"

Pass strip_nonsemantic, eliminate_dead_members, reduce_load_size, remove_dont_inline, set_maximal_reconvergence;
Pass spread_volatile, upgrade_memory_model, relax_float_ops, convert_relaxed_to_half;
Pass combine_samplers, split_samplers, resolve_binding_conflicts, switch_descriptor_set;
Pass remove_unused_interface, shorten_inputs, shorten_outputs, split_interface, eliminate_dead_output_stores;

// Writes a SPIR-V module after its last step, as the settings of `options` ask.
hone_bytes finish_module(Module *module, const hone_options *options);

void decorate_processed_images(Module *module);

// These depend on which declarations the writer keeps and on their order, so they take a module that was just read.
void trim_capabilities(Module *module);
void canonicalize_ids(Module *module);

// Read "NUMBER", or blanks and "NUMBER" or "NUMBER:NUMBER", and return what follows; NULL for anything else.
const char *parse_number(const char *text, uint32_t *number);
const char *parse_listed_number(const char *text, uint32_t *number);
const char *parse_number_pair(const char *text, uint32_t pair[2]);

// Reads a decimal such as "0.9", whatever the locale. False unless that is all of `text`.
bool parse_decimal(const char *text, double *value);

#endif
