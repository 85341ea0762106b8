// Makes the graph of every real dependence in an entry point, without changing the module. It runs through the code
// once, with a tree of nodes in place of each value (see tree.h). So each scalar has its own node, each call its own
// copy of the callee, and each read of a variable only the writes that can reach it.
//
//     v.x = in0; v.y = 1;               out0 -> choice -> in0, in1
//     if (view) v.x = in1;                             -> branch -> view
//     out0 = v.x; out1 = v.y;           out1 -> 1
//
// A pure instruction does not depend on the branches around it: they count where paths join, and for effects.
#ifndef HONE_ANALYSIS_FLOW_H
#define HONE_ANALYSIS_FLOW_H

#include "analysis/survey.h"

// What the graph is for. That decides what reaches a read of memory that other invocations write too.
typedef enum Question {
    QUESTION_OUTPUTS, // what do the outputs depend on? Every write does, as another invocation's may.
    QUESTION_WAVE,    // what depends on a wave operation? Earlier writes do.
    QUESTION_QUAD,    // what can differ within a quad? No write does: its lanes see the same memory.
} Question;

// One run of an instruction.
typedef struct Probe {
    const Inst *inst;
    uint32_t value;   // the node of what a gradient differentiates, or of a result
    uint32_t control; // and that of whether it runs
} Probe;

typedef VECTOR(Probe) ProbeVector;

typedef struct Probes {
    uint32_t origin; // the node that wave operations, or the causes of differences in a quad, depend on
    ProbeVector gradients;
    ProbeVector results; // of every instruction, if they were asked for
} Probes;

// Fails when following the calls would pass the instruction limit.
Probes flow_build(Survey *survey, Question question, bool probe_results);

#endif
