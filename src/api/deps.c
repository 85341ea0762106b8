// Computing dependence, and explaining it.
#include "analysis/deps.h"

#include "api/load.h"

// The caller's hone_deps is the start of this.
typedef struct Result {
    hone_deps deps;
    hone_policy policy;
    Explainer explainer; // without a module unless it was asked for
    Interface *interfaces;

    // What the last chain came from, in the scratch arena.
    uint32_t entry_point;
    Paths paths;
    ArenaMark before_paths;
} Result;

typedef struct Request {
    const void *input;
    size_t size;
    hone_policy policy;
    bool explain;
    const hone_deps **deps;
} Request;

static void compute(hone_context *context, void *data) {
    const Request *request = data;
    Module *module = (request->explain ? module_load_with_lines : module_load)(context, request->input, request->size);
    const Queries *queries = module_queries(module);
    const uint32_t count = queries->entry_count(module);
    hone_entry_point *entry_points = ARENA_ARRAY(module->arena, hone_entry_point, count);
    Result *result = ARENA_ARRAY(module->arena, Result, 1);
    *result = (Result){.deps = {entry_points, count},
                       .policy = request->policy,
                       .explainer = {.module = request->explain ? module : NULL, .queries = queries},
                       .interfaces = ARENA_ARRAY(module->arena, Interface, count),
                       .entry_point = HONE_NONE,
                       .before_paths = arena_mark(module->scratch)};
    for (uint32_t i = 0; i < count; i++) {
        result->interfaces[i] = queries->interface(module, i);
        entry_points[i] = deps_analyse(module, queries, &result->interfaces[i], request->policy);
    }
    *request->deps = &result->deps;
}

hone_status hone_deps_compute(hone_context *context, const void *input, size_t size, hone_policy policy, int explain,
                              const hone_deps **deps) {
    *deps = NULL;
    return context_run(context, compute, &(Request){input, size, policy, explain, deps});
}

typedef struct Why {
    Result *result;
    uint32_t entry_point, output, input;
    hone_chain *chain;
} Why;

static void find_chain(hone_context *context, void *data) {
    const Why *why = data;
    Result *result = why->result;
    Module *module = result->explainer.module;
    if (!module) context_fail(context, HONE_ERROR_ARGUMENT, "the dependence was computed without `explain`");
    if (why->entry_point >= result->deps.entry_point_count ||
        !hone_depends(&result->deps.entry_points[why->entry_point], why->output, why->input))
        context_fail(context, HONE_ERROR_ARGUMENT, "that output does not depend on that input");
    const bool same_entry = result->entry_point == why->entry_point;
    result->entry_point = HONE_NONE; // until nothing can fail any more
    if (!same_entry) {
        arena_release(module->scratch, result->before_paths);
        result->paths =
            paths_create(module, result->explainer.queries, &result->interfaces[why->entry_point], result->policy);
    }
    *why->chain = paths_chain(&result->paths, &result->explainer, why->output, why->input);
    result->entry_point = why->entry_point;
}

hone_status hone_deps_why(hone_context *context, const hone_deps *deps, uint32_t entry_point, uint32_t output,
                          uint32_t input, hone_chain *chain) {
    *chain = (hone_chain){0};
    return context_resume(context, find_chain, &(Why){(Result *)deps, entry_point, output, input, chain});
}
