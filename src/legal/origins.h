// Finds where a part of a value can have come from, looking through everything that only moves data: copies,
// composites, shuffles, phis, selects and the function's own variables. Holds for both dialects.
//
//     %v = phi (%a.zw, %b.xy)          the origins of %v.y are %a.w and %b.y
#ifndef HONE_LEGAL_ORIGINS_H
#define HONE_LEGAL_ORIGINS_H

#include "legal/places.h"

typedef struct Visit Visit;

// Lives in the scratch arena. Its answers are remembered, so it must not outlast a change to what it has traced.
typedef struct Tracer {
    Module *module;
    Locals locals;
    BlockVector open_blocks; // that the value of a variable may have entered
    Visit **buckets;
    VECTOR(Visit *) pending;
    uint32_t visit_count, bucket_count, trace_count;
} Tracer;

typedef struct Origins {
    // Distinct, and none for an undefined value. The root of a part that was loaded from other memory is the pointer
    // that its chains start from.
    VECTOR(const Place *) places;
    uint32_t first_loop; // the least index of a block that the value may have come round a loop to; else NOT_ORDERED
} Origins;

// `privates` is as for promote.
Tracer tracer_create(Module *module, Function *function, bool privates);

// `part` must be a scalar.
const Origins *trace_origins(Tracer *tracer, const Place *part);

#endif
