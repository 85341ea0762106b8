// Finds and numbers the code that an entry point runs, and holds its dependence graph.
#ifndef HONE_ANALYSIS_SURVEY_H
#define HONE_ANALYSIS_SURVEY_H

#include "analysis/dialect.h"
#include "analysis/graph.h"

typedef struct Routine {
    uint32_t first;    // the number of its first parameter or instruction
    uint64_t expanded; // how many it has, with those of each call
    bool seen, finished;
} Routine;

// An instruction that may stand for memory.
typedef struct Origin {
    Inst *inst;
    // Of a variable: a block that starts its life by storing all of it, and dominates every use; or NULL. Paths that
    // meet anywhere but below that block have nothing to choose for it.
    const Block *scope;
    bool is_used;
} Origin;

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
    VECTOR(Origin) origins;   // a function at a time
    Routine *routines;        // by Function.index
    uint32_t count;           // of numbers
    uint32_t expected; // about how many instructions run. Room that is not used costs little, and growing copies all.
} Survey;

// Fails on recursion. To analyse a function that is no entry point, give an interface that has only that root.
Survey survey_create(Module *module, const Queries *queries, Interface *interface);

// Starts a new graph that has only the sources and the outputs.
void survey_start_graph(Survey *survey);

static inline uint32_t survey_effects(const Survey *survey) {
    return survey->outputs.first + survey->outputs.count - 1;
}

static inline uint32_t survey_view(const Survey *survey) { return survey->sources.first + survey->sources.count - 1; }

// The node of a port's first scalar.
static inline uint32_t survey_port(const Survey *survey, const Port *port) {
    if (port->kind == PORT_VIEW) return survey_view(survey);
    return (port->kind == PORT_INPUT ? survey->sources.first : survey->outputs.first) + port->first;
}

static inline bool calls_body(const Inst *inst) { return inst->op == OpFunctionCall && call_target(inst)->entry; }

// Notes that an index chosen at run time may pick this scalar of the port.
void survey_note_dynamic(Survey *survey, const Port *port, uint32_t scalar);

// The scalars of a port that an access may reach: one of each row, from `first` up to `end`.
typedef struct Reached {
    uint32_t first, end;
    bool is_dynamic;
} Reached;

// Also notes those that it indexes dynamically.
Reached survey_reach(Survey *survey, const Access *access);

#endif
