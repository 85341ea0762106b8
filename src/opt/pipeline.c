#include "opt/passes.h"

void run_steps(Module *module, const hone_options *options) {
    for (uint32_t i = 0; i < options->step_count; i++) {
        const Step *step = &options->steps[i];
        if (!step->pass) context_fail(module->context, HONE_ERROR_UNSUPPORTED, "the optimiser is not built yet");
        step->pass(module, options, step->argument);
    }
}
