// The one place that tells the input formats apart.
#ifndef HONE_API_LOAD_H
#define HONE_API_LOAD_H

#include "analysis/dialect.h"

// Reads a module of any format into the context's arena. It may point into `input`.
Module *module_load(hone_context *context, const void *input, size_t size);

// The same, for reports that quote source lines: a DXIL container's debug module is read, if it has one.
Module *module_load_with_lines(hone_context *context, const void *input, size_t size);

// What the analyses ask about the module's format.
const Queries *module_queries(const Module *module);

#endif
