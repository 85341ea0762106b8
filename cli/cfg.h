// The formats of `hone cfg`.
#ifndef HONE_CLI_CFG_H
#define HONE_CLI_CFG_H

#include "report.h"

void format_cfg_json(Text *text, const hone_cfg *cfg);

#endif
