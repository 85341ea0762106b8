// The table of flags, which drives hone_options_add, the command's parser and its help.
#ifndef HONE_OPT_FLAGS_H
#define HONE_OPT_FLAGS_H

#include "opt/options.h"

// A row does each thing that it names, in this order. One that names nothing is accepted and has no effect.
typedef struct Flag {
    hone_flag about;
    bool (*accepts)(const char *value); // NULL takes any value
    void (*set)(hone_options *options, const char *value);
    size_t turns_on; // the offset of a bool in hone_options, or 0
    Pass *pass;      // runs after `engines`
    uint32_t engines;
    bool also_dxil; // any other flag is refused by name for DXIL
} Flag;

// Returns NULL past the last row.
const Flag *flag_at(size_t index);

#endif
