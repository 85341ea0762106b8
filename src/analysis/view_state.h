// Where each scalar stands in DXC's ViewID state. The functions that the library offers on a state are here too.
#ifndef HONE_ANALYSIS_VIEW_STATE_H
#define HONE_ANALYSIS_VIEW_STATE_H

#include "hone.h"

#include <stdbool.h>

// The table whose outputs, or inputs, include this scalar; HONE_NONE if none does. An input that is not per patch is
// in every table that view_table_has_patch_inputs denies.
uint32_t view_table_of(const hone_entry_point *entry_point, const hone_scalar *scalar);

static inline bool view_table_has_patch_inputs(hone_stage stage, uint32_t table) {
    return stage == HONE_STAGE_DOMAIN && table == 1;
}

#endif
