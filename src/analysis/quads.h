// What depends on a wave operation, and what can differ within a quad: the dependence graph, read from one origin.
//
//     float lowest = WaveActiveMin(uv.x);       the origin
//     if (uv.y > lowest)                        a branch that depends on it
//         colour = albedo.Sample(s, uv);        a finding: whether this runs does too
//     slope = ddx(uv.x);                        clean, since the lanes have reconverged
#ifndef HONE_ANALYSIS_QUADS_H
#define HONE_ANALYSIS_QUADS_H

#include "analysis/dialect.h"

// Both results are in Module.arena. `checks` are hone_check bits.
hone_findings quads_lint(Module *module, const Queries *queries, unsigned checks);
hone_wave_map quads_wave_map(Module *module, const Queries *queries);

#endif
