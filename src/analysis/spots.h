// The control flow of an entry point as one graph, with a copy of the callee at each call.
#ifndef HONE_ANALYSIS_SPOTS_H
#define HONE_ANALYSIS_SPOTS_H

#include "analysis/digraph.h"
#include "analysis/survey.h"

// Straight code at one call site: a block, or the part of one between calls.
typedef struct Spot {
    Inst *first, *last; // `last` is a terminator or a call; both are NULL where a root has ended
    Inst *call;         // the call that returns to it, or NULL
    uint32_t top;       // a dominator, above which no branch decides by which edge it is entered
    uint32_t loop_end;  // of a structured loop's header: the first spot after its construct; or else 0
    uint32_t gate;      // see spots_gate
    bool irreducible;   // its function is
} Spot;

// What has come up to a branch from the edges that it decides on.
typedef struct Vote {
    uint32_t ballot, input;
} Vote;

typedef struct Spots {
    Graph *graph;
    VECTOR(Spot) all; // in reverse post-order, so an edge that does not lead forwards closes a loop
    Digraph edges;    // predecessors are in order
    Dominance control;
    uint32_t nodes; // the first of two for each spot
    Vote *votes;
    uint32_t ballot;
    ArcVector pending;
} Spots;

// Gives each spot its nodes in the survey's graph. Fails when the copies would pass the instruction limit.
Spots spots_create(Survey *survey);

// Whether, how often, and in which passes of a loop a spot runs.
static inline uint32_t spot_control(const Spots *spots, uint32_t spot) { return spots->nodes + 2 * spot; }

// Which way its terminator goes. The caller links that to the condition.
static inline uint32_t spot_decision(const Spots *spots, uint32_t spot) { return spots->nodes + 2 * spot + 1; }

static inline Literals spot_predecessors(const Spots *spots, uint32_t spot) {
    const Lists lists = spots->edges.predecessors;
    return (Literals){lists.items + lists.starts[spot], list_size(lists, spot)};
}

// The last spot with an edge back to this one; NO_VERTEX unless it heads a loop.
static inline uint32_t spot_latch(const Spots *spots, uint32_t spot) {
    const Literals preds = spot_predecessors(spots, spot);
    return preds.count && preds.items[preds.count - 1] >= spot ? preds.items[preds.count - 1] : NO_VERTEX;
}

// Where so many paths meet, every choice is taken to depend on all the branches between them. Telling those apart would
// cost the number of paths for each variable.
static inline bool spot_is_wide(const Spots *spots, uint32_t spot) {
    return list_size(spots->edges.predecessors, spot) > 32;
}

// Makes `choice` depend on the branches that decide which of `inputs`, one for each predecessor of `spot`, it takes.
// At a wide spot the inputs are not read.
void spots_gate(Spots *spots, uint32_t spot, const uint32_t *inputs, uint32_t choice);

#endif
