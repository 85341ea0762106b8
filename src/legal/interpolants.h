// Traces the operand of an instruction that evaluates a pixel shader's input somewhere else in the pixel. Holds for
// both dialects: promote what lies between, then trace each lane.
#ifndef HONE_LEGAL_INTERPOLANTS_H
#define HONE_LEGAL_INTERPOLANTS_H

#include "legal/origins.h"

// Is this variable, parameter or other root of a place one of the shader's inputs?
typedef bool IsInput(Module *module, const Inst *root);

// The value that `inst` evaluates; NULL for any other instruction.
typedef Inst *InterpolantOf(Module *module, const Inst *inst);

// Removes the variables through which the function's interpolants pass, and no others. `privates` is as for promote.
void promote_interpolants(Module *module, Function *function, bool privates, InterpolantOf *interpolant_of,
                          IsInput *is_input);

// Finds the scalar of an input that `part`, a scalar of the operand of `user`, is a copy of. Returns NULL, and every
// index of `input` is then available at `user`; or else the reason why there is none, for ir_fail_at.
const char *trace_interpolant(Tracer *tracer, const Inst *user, const Place *part, IsInput *is_input, Place *input);

#endif
