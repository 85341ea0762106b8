// DXIL's answers to the dependence analyses.
#ifndef HONE_DXIL_QUERIES_H
#define HONE_DXIL_QUERIES_H

#include "analysis/dialect.h"

extern const Queries dxil_queries;

// Has an element and a port for each signature element, inputs first and patch constants last; then the view's port.
Interface dxil_interface(Module *module, uint32_t index);

#endif
