// Copies of aggregates. Holds for both dialects.
#ifndef HONE_LEGAL_COPIES_H
#define HONE_LEGAL_COPIES_H

#include "legal/places.h"

// Can nothing change this SPIR-V variable while the shader runs?
bool is_unchanging(Module *module, const Inst *root);

// Makes the loads of each variable that only ever holds a copy of memory that `is_original` accepts read that memory,
// and turns a variable that only holds a constant into an initialised one. Returns true if it changed the function.
bool forward_copies(Module *module, Function *function, Promotion which,
                    bool (*is_original)(Module *module, const Inst *root));

#endif
