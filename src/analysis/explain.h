// Turns instructions and paths of the dependence graph into what people read.
#ifndef HONE_ANALYSIS_EXPLAIN_H
#define HONE_ANALYSIS_EXPLAIN_H

#include "analysis/dialect.h"
#include "analysis/graph.h"

typedef struct SourceFile SourceFile;

// Starts with `files` empty. What it returns lasts as long as the module.
typedef struct Explainer {
    Module *module;
    const Queries *queries;
    VECTOR(SourceFile *) files;
} Explainer;

// Without the parameter types that glslang adds; NULL if it has none.
const char *function_name(Module *module, const Function *function);

hone_place explain_place(Explainer *explainer, const Inst *inst);

// The steps along `nodes`, which run from a cause to its effect. Values computed one after another on one line are one
// step, and among steps that have lines one that has none is left out.
hone_chain explain_chain(Explainer *explainer, const Graph *graph, Literals nodes);

#endif
