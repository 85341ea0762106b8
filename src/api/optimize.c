#include "api/load.h"
#include "api/run.h"
#include "dxil/dxil.h"
#include "ir/print.h"
#include "legal/legalize.h"
#include "opt/passes.h"
#include "passes/passes.h"

typedef struct Request {
    const void *input;
    size_t size;
    const hone_options *options;
    hone_bytes *output;
} Request;

static void optimize(hone_context *context, void *data) {
    const Request *request = data;
    const hone_options *options = request->options;
    Module *module = module_load(context, request->input, request->size);
    if (module->dialect == DIALECT_DXIL) {
        if (options->spirv_only)
            context_fail(context, HONE_ERROR_UNSUPPORTED,
                         "%s is not offered for DXIL, whose one pass is --legalize-interpolation", options->spirv_only);
        if (options->engines & ENGINE_INTERPOLATION) dxil_legalize_interpolation(module);
        *request->output = dxil_write(module);
        return;
    }
    run_steps(module, options);
    *request->output = finish_module(module, options);
}

// Fails as optimize did, with the names of source variables, which would cost every run time to keep.
static void explain(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = module_load(context, request->input, request->size);
    label_accesses(module);
    run_steps(module, request->options);
}

hone_status hone_optimize(hone_context *context, const void *input, size_t size, const hone_options *options,
                          hone_bytes *output) {
    *output = (hone_bytes){0};
    Request request = {input, size, options, output};
    const hone_status status = run_with_options(context, options, optimize, &request);
    if (status == HONE_ERROR_ILLEGAL && !dxil_recognise(input, size))
        run_with_options(context, options, explain, &request);
    return status;
}

static void dump(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = module_load(context, request->input, request->size);
    const Text text = module->dialect == DIALECT_DXIL ? dxil_print(module) : ir_print(module, NULL);
    *request->output = (hone_bytes){text.items, text.count};
}

hone_status hone_dump(hone_context *context, const void *input, size_t size, hone_bytes *text) {
    *text = (hone_bytes){0};
    return context_run(context, dump, &(Request){input, size, NULL, text});
}
