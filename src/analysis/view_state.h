// Where each scalar stands in DXC's ViewID state. The functions that the library offers on a state are here too.
#ifndef HONE_ANALYSIS_VIEW_STATE_H
#define HONE_ANALYSIS_VIEW_STATE_H

#include "hone.h"

#include <stdbool.h>

// Is the scalar among the inputs or outputs of the table?
bool view_table_has(const hone_entry_point *entry_point, const hone_scalar *scalar, uint32_t table);

#endif
