// A module that waits for the values of its specialisation constants.
#ifndef HONE_SPECIALIZE_PREPARED_H
#define HONE_SPECIALIZE_PREPARED_H

#include "opt/options.h"
#include "specialize/copy.h"

// A constant that has a SpecId.
typedef struct Knob {
    const Inst *constant;
    uint32_t id;
} Knob;

typedef struct Variants Variants;

struct hone_prepared {
    hone_context *store;  // holds all of this
    hone_options options; // only the settings: the steps have run
    Module *module;
    VECTOR(Knob) knobs;
    Variants *variants;
};

// Copies the code, once the copied declarations have their values, and optimises and writes it. `freeze` is as for
// spec_fold.
hone_bytes specialize_copy(const hone_prepared *prepared, Copier *copier, bool freeze);

// Specialises ahead of time, if the module has few enough variants. Does its work on `context`.
hone_status variants_create(hone_context *context, hone_prepared *prepared);

// The output for `bits`, which has a value for each knob; empty if it is not among the variants.
hone_bytes variants_find(hone_context *context, const hone_prepared *prepared, const uint64_t *bits);

#endif
