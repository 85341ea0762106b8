// Finds how often a loop repeats, by running its exit test on constants.
#ifndef HONE_OPT_TRIP_COUNT_H
#define HONE_OPT_TRIP_COUNT_H

#include "ir/ir.h"

typedef struct TripCount {
    const Block *test; // runs in every iteration, and leaves the loop in the last
    uint32_t repeats;  // how often the back edge is taken, unless another exit comes first
} TripCount;

// The header must have one way in and one back edge. False if no exit test is known to end the loop in
// fewer than `limit` repeats.
bool count_trips(Module *module, const Block *header, uint32_t limit, TripCount *trips);

#endif
