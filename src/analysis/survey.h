// Finds and numbers the code that an entry point runs, and starts its dependence graph. Each policy adds edges to that.
#ifndef HONE_ANALYSIS_SURVEY_H
#define HONE_ANALYSIS_SURVEY_H

#include "analysis/dialect.h"
#include "analysis/graph.h"

typedef struct Routine {
    uint32_t first;    // the number of its first parameter or instruction
    uint64_t expanded; // how many it has, with those of each call
    bool seen, finished;
} Routine;

// Every reachable instruction has its number in `note`, and the analyses mark globals, so a survey lasts until another
// pass or survey claims those.
typedef struct Survey {
    Module *module;
    const Queries *queries;
    Interface *interface;
    Graph graph;              // in Module.scratch, like all else here: the caller marks and releases that
    NodeRange sources;        // a node for each input, then one for the view index
    NodeRange outputs;        // a node for each output, then one for all other effects
    FunctionVector functions; // those that the roots reach
    InstVector origins;       // the instructions that may stand for memory, a function at a time
    Routine *routines;        // by Function.index
    uint32_t count;           // of numbers
} Survey;

// Fails on recursion. To analyse a function that is no entry point, give an interface that has only that root.
Survey survey_create(Module *module, const Queries *queries, Interface *interface);

static inline uint32_t survey_effects(const Survey *survey) {
    return survey->outputs.first + survey->outputs.count - 1;
}

// The node of a port's first scalar.
static inline uint32_t survey_port(const Survey *survey, const Port *port) {
    if (port->kind == PORT_VIEW) return survey->sources.first + survey->sources.count - 1;
    return (port->kind == PORT_INPUT ? survey->sources.first : survey->outputs.first) + port->first;
}

static inline bool calls_body(const Inst *inst) { return inst->op == OpFunctionCall && call_target(inst)->entry; }

// Notes that an index chosen at run time may pick this scalar of the port.
void survey_note_dynamic(Survey *survey, const Port *port, uint32_t scalar);

// Adds the edges that DXC follows.
void dxc_edges_build(Survey *survey);

#endif
