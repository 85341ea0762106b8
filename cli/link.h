// What `hone link` reports.
#ifndef HONE_CLI_LINK_H
#define HONE_CLI_LINK_H

#include "inputs.h"

void print_link_json(const Inputs *inputs, const hone_link_result *result);

#endif
