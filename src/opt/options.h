// What the flags ask for: settings, and steps to run in order.
#ifndef HONE_OPT_OPTIONS_H
#define HONE_OPT_OPTIONS_H

#include "ir/ir.h"

// The engines that pipeline_run combines. Flags that follow each other share one run.
enum {
    ENGINE_INLINE = 1 << 0,
    ENGINE_PROMOTE = 1 << 1,
    ENGINE_SIMPLIFY = 1 << 2,
    ENGINE_UNROLL = 1 << 3,
    ENGINE_SWEEP = 1 << 4,
    ENGINE_TIDY = 1 << 5,
    ENGINE_DROP_UNUSED = 1 << 6, // functions and declarations
    ENGINES_ALL = (1 << 7) - 1,
    ENGINE_LEGALIZE = 1 << 7,      // repair DXC's output, and check the result after the last step
    ENGINE_INTERPOLATION = 1 << 8, // trace interpolation operands to their inputs
    ENGINE_FOR_SIZE = 1 << 9,      // inline only where that shrinks the module or legality needs it
};

// A pass with a flag of its own, given the text after the flag's '=' or NULL.
typedef void Pass(Module *module, const hone_options *options, const char *argument);

typedef struct Step {
    Pass *pass; // or NULL to run `engines`
    char *argument;
    uint32_t engines;
} Step;

struct hone_options {
    hone_allocator allocator;
    Step *steps;
    uint32_t step_count, step_capacity;
    uint32_t engines;       // of all steps
    uint32_t max_id_bound;  // replaces the context's limit, unless 0
    const char *spirv_only; // the first flag that is not offered for DXIL, or NULL
    bool fixes_storage;     // has --fix-storage-class, which only a recipe for legalisation names
    bool strict_float;
    bool compact_ids;
    bool trim_capabilities, canonical_ids; // applied to the result of all steps
    bool strip_debug;
    bool preserve_bindings, preserve_interface, preserve_spec_constants;
    char message[MESSAGE_SIZE];
};

#endif
