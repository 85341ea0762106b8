// Copies a module that other threads may be copying too, and leaves out the code that its constants cut off.
#ifndef HONE_SPECIALIZE_COPY_H
#define HONE_SPECIALIZE_COPY_H

#include "ir/ir.h"

typedef struct Copier {
    const Module *from;
    Module *to;
    Inst **copies;        // by id
    VECTOR(Inst **) late; // refs that still point at originals
} Copier;

// Readies a module that was just read, so that copying it need not write to it.
void copy_prepare(Module *module);

// The caller may change the declarations between these two steps.
Copier copy_declarations(hone_context *context, const Module *from);
void copy_code(Copier *copier);

// Between them too: makes the copy use `value` in place of a constant, or of an instruction without effects.
void copy_substitute(Copier *copier, const Inst *original, Inst *value);

static inline Inst *copy_of(const Copier *copier, const Inst *original) { return copier->copies[original->id]; }

#endif
