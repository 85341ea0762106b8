// SPIR-V's answers to the dependence analyses.
#ifndef HONE_SPIRV_QUERIES_H
#define HONE_SPIRV_QUERIES_H

#include "analysis/dialect.h"

extern const Queries spirv_queries;

// Lists the scalars of the Input and Output variables of Module.entry_points[entry], in the order of its interface.
Interface spirv_interface(Module *module, uint32_t entry);

#endif
