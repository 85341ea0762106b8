// The one place that tells the input formats apart.
#ifndef HONE_API_LOAD_H
#define HONE_API_LOAD_H

#include "ir/ir.h"

// Reads a module of any format into the context's arena. It may point into `input`.
Module *module_load(hone_context *context, const void *input, size_t size);

#endif
