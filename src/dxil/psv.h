// The PSV0 part, which repeats the ViewID state and the signatures for the runtime.
#ifndef HONE_DXIL_PSV_H
#define HONE_DXIL_PSV_H

#include "dxil/module.h"

// Sets each element's psv_dynamic_mask.
void psv_read_dynamic_masks(Module *module);

// Stores the words of dx.viewIdState and each element's dynamic_mask, if there is a part that holds them.
void psv_store(Module *module, Literals words);

#endif
