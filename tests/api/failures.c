// Whichever allocation fails, and whichever limit is passed, a call says so, leaks nothing and leaves its context
// usable.
#include "hone.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

// Fails once, after `grants` allocations. What it hands out is full of `filling`, so that nothing can count on zeros.
typedef struct Heap {
    long grants;
    size_t held, peak;
    int filling;
} Heap;

static void *allocate(void *user, size_t size) {
    Heap *heap = user;
    if (heap->grants-- == 0) return NULL;
    heap->held += size;
    if (heap->held > heap->peak) heap->peak = heap->held;
    return memset(malloc(size), heap->filling, size);
}

static void release(void *user, void *memory, size_t size) {
    ((Heap *)user)->held -= size;
    free(memory);
}

// ---- Jobs: each leaves a digest of its result ----

typedef struct Job {
    hone_status (*run)(hone_context *context, hone_bytes input, const char *flag, uint64_t *digest);
    const char *file, *flag;
} Job;

static uint64_t digest_of(hone_bytes bytes) {
    uint64_t digest = bytes.size;
    for (size_t i = 0; i < bytes.size; i++) digest = digest * 1099511628211U + ((const unsigned char *)bytes.data)[i];
    return digest;
}

static hone_status optimize(hone_context *context, hone_bytes input, const char *flag, uint64_t *digest) {
    hone_options *options = hone_options_create(NULL);
    assert_int_equal(hone_options_add(options, flag), HONE_OK);
    hone_bytes output;
    const hone_status status = hone_optimize(context, input.data, input.size, options, &output);
    hone_options_destroy(options);
    *digest = digest_of(output);
    return status;
}

static hone_status dump(hone_context *context, hone_bytes input, const char *flag, uint64_t *digest) {
    (void)flag;
    hone_bytes text;
    const hone_status status = hone_dump(context, input.data, input.size, &text);
    *digest = digest_of(text);
    return status;
}

static hone_status deps(hone_context *context, hone_bytes input, const char *flag, uint64_t *digest) {
    (void)flag;
    const hone_deps *found;
    const hone_status status = hone_deps_compute(context, input.data, input.size, HONE_POLICY_SOUND, 1, &found);
    *digest = 0;
    for (uint32_t output = 0; found && output < found->entry_points->output_count; output++)
        for (uint32_t i = 0; i < found->entry_points->input_count; i++)
            *digest = *digest * 3 + (uint64_t)hone_depends(found->entry_points, output, i) + 1;
    return status;
}

static hone_status lint(hone_context *context, hone_bytes input, const char *flag, uint64_t *digest) {
    (void)flag;
    hone_findings findings;
    const hone_status status = hone_lint(context, input.data, input.size, HONE_CHECK_WAVE_GRADIENT, &findings);
    *digest = findings.count;
    return status;
}

static const Job jobs[] = {
    {optimize, "random/unrolled_exit_phi.comp.spv", "--legalize-hlsl"},
    {optimize, "random/scope_in_continue.vert.spv", "-O"},
    {optimize, "legalize/unroll-nested.spv", "--legalize-hlsl"},
    {optimize, "legalize/hard-texture-runtime-branch.spv", "--legalize-hlsl"},
    {optimize, "legalize/return-from-nested-loops.spv", "-Os"},
    {optimize, "viewid/ds-triangle.dxil", "--legalize-interpolation"},
    {dump, "viewid/ds-triangle.dxil", NULL},
    {dump, "legalize/unroll-nested.spv", NULL},
    {deps, "viewid/ds-triangle.dxil", NULL},
    {deps, "legalize/hull-patch-param.spv", NULL},
    {lint, "legalize/tex-material-struct.spv", NULL},
};

enum { JOB_COUNT = sizeof(jobs) / sizeof(*jobs) };

static hone_bytes read_data(const char *name) {
    static uint32_t words[1 << 16];
    char path[sizeof(HONE_TEST_DATA) + 100];
    (void)snprintf(path, sizeof(path), HONE_TEST_DATA "/%s", name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(words, 1, sizeof(words), file);
    (void)fclose(file);
    return (hone_bytes){words, size};
}

static hone_status run_job(hone_context *context, const Job *job, uint64_t *digest) {
    return job->run(context, read_data(job->file), job->flag, digest);
}

static uint64_t expected_digest(const Job *job) {
    hone_context *context = hone_context_create(NULL);
    uint64_t digest;
    assert_int_equal(run_job(context, job, &digest), HONE_OK);
    hone_context_destroy(context);
    return digest;
}

// ---- Tests ----

static void each_allocation_may_fail(void **state) {
    (void)state;
    for (const Job *job = jobs; job < jobs + JOB_COUNT; job++) {
        const uint64_t expected = expected_digest(job);
        long failures = 0;
        for (hone_status status = HONE_ERROR_MEMORY; status != HONE_OK; failures++) {
            Heap heap = {.grants = failures, .filling = failures % 2 ? 0xFF : 0x5A};
            hone_context *context = hone_context_create(&(hone_allocator){allocate, release, &heap});
            assert_true(!context == !failures);
            if (!context) continue;
            uint64_t digest;
            status = run_job(context, job, &digest);
            assert_int_equal(status, heap.grants < 0 ? HONE_ERROR_MEMORY : HONE_OK);
            if (status != HONE_OK) assert_int_equal(run_job(context, job, &digest), HONE_OK);
            assert_int_equal(digest, expected);
            hone_context_destroy(context);
            assert_int_equal(heap.held, 0);
        }
        assert_true(failures > 2);
    }
}

static void memory_stays_below_its_limit(void **state) {
    (void)state;
    enum { CONTEXT_BYTES = 4096 }; // the limit is on what a context holds besides itself
    for (const Job *job = jobs; job < jobs + JOB_COUNT; job++) {
        Heap heap = {.grants = -1};
        hone_context *context = hone_context_create(&(hone_allocator){allocate, release, &heap});
        uint64_t digest;
        hone_status status = HONE_ERROR_LIMIT;
        for (size_t limit = 0; status == HONE_ERROR_LIMIT; limit += 1 << 14) {
            hone_context_limits(context)->memory_bytes = limit;
            status = run_job(context, job, &digest);
            assert_in_range(heap.peak, 0, limit + CONTEXT_BYTES);
        }
        assert_int_equal(status, HONE_OK);
        assert_int_equal(digest, expected_digest(job));
        hone_context_destroy(context);
    }
}

static void each_limit_can_be_lowered(void **state) {
    (void)state;
    const Job job = {optimize, "legalize/unroll-nested.spv", "--legalize-hlsl"};
    hone_context *context = hone_context_create(NULL);
    hone_limits *limits = hone_context_limits(context);
    const hone_limits defaults = *limits;
    hone_limits lowered[] = {defaults, defaults, defaults, defaults};
    lowered[0].input_bytes = lowered[1].id_bound = lowered[2].nesting = lowered[3].instructions = 1;
    for (size_t i = 0; i < sizeof(lowered) / sizeof(*lowered); i++) {
        uint64_t digest;
        *limits = lowered[i];
        assert_int_equal(run_job(context, &job, &digest), HONE_ERROR_LIMIT);
        assert_non_null(strstr(hone_context_message(context), "limit of 1"));
        *limits = defaults;
        assert_int_equal(run_job(context, &job, &digest), HONE_OK);
        assert_int_equal(digest, expected_digest(&job));
    }
    hone_context_destroy(context);
}

// Its counter takes billions of values, each of which would become a constant.
static void counting_the_trips_of_a_loop_stops_at_the_limit(void **state) {
    (void)state;
    hone_context *context = hone_context_create(NULL);
    hone_context_limits(context)->instructions = 1000;
    hone_context_limits(context)->memory_bytes = 1 << 20;
    uint64_t digest;
    assert_int_equal(run_job(context, &(Job){optimize, "fuzz/spirv/long_marked_loop", "-O"}, &digest), HONE_OK);
    hone_context_destroy(context);
}

static void every_prefix_of_a_module_is_refused(void **state) {
    (void)state;
    hone_context *context = hone_context_create(NULL);
    const hone_bytes whole = read_data("legalize/unroll-nested.spv");
    for (size_t size = 0; size < whole.size; size += size < 64 ? 1 : 4) {
        void *prefix = memcpy(malloc(size + 1), whole.data, size);
        uint64_t digest;
        assert_int_equal(optimize(context, (hone_bytes){prefix, size}, "-O", &digest), HONE_ERROR_INVALID);
        free(prefix);
    }
    hone_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(memory_stays_below_its_limit),
        cmocka_unit_test(each_limit_can_be_lowered),
        cmocka_unit_test(counting_the_trips_of_a_loop_stops_at_the_limit),
        cmocka_unit_test(every_prefix_of_a_module_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
