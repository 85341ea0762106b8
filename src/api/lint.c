#include "analysis/quads.h"
#include "api/load.h"

typedef struct Request {
    const void *input;
    size_t size;
    unsigned checks;
    hone_findings *findings;
    hone_wave_map *map;
} Request;

static void lint(hone_context *context, void *data) {
    const Request *request = data;
    if (request->checks & ~(unsigned)(HONE_CHECK_WAVE_GRADIENT | HONE_CHECK_DIVERGENT_GRADIENT))
        context_fail(context, HONE_ERROR_ARGUMENT, "%u is not a sum of checks", request->checks);
    Module *module = module_load_with_lines(context, request->input, request->size);
    *request->findings = quads_lint(module, module_queries(module), request->checks);
}

hone_status hone_lint(hone_context *context, const void *input, size_t size, unsigned checks, hone_findings *findings) {
    *findings = (hone_findings){0};
    return context_run(context, lint, &(Request){input, size, checks, findings, NULL});
}

static void map_waves(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = module_load(context, request->input, request->size);
    (void)module_queries(module)->entry_count(module); // a module that cannot be analysed is not clean
    *request->map = quads_wave_map(module, module_queries(module));
}

hone_status hone_wave_sensitivity(hone_context *context, const void *input, size_t size, hone_wave_map *map) {
    *map = (hone_wave_map){0};
    return context_run(context, map_waves, &(Request){input, size, 0, NULL, map});
}
