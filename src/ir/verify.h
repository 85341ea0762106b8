// Checks the IR's own invariants. Builds with HONE_VERIFY_PASSES do so after every pass.
#ifndef HONE_IR_VERIFY_H
#define HONE_IR_VERIFY_H

#include "ir/ir.h"

// Fails the call with HONE_ERROR_INTERNAL, naming `pass`, if the function is broken.
void ir_verify(Module *module, Function *function, const char *pass);

#endif
