// The contracts of specialising and linking: arguments, threads, lifetimes and failing allocators.
#include "hone.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_BYTES = 8192, THREADS = 4, SETS = 6, ROUNDS = 50 };

typedef struct Fixture {
    char files[2][MAX_BYTES];
    hone_bytes vertex, fragment;
    hone_context *context;
    hone_options *options;
    hone_prepared *prepared;
    char expected[SETS][MAX_BYTES];
} Fixture;

static hone_bytes load(const char *path, char *buffer) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(buffer, 1, MAX_BYTES, file);
    (void)fclose(file);
    return (hone_bytes){buffer, size};
}

// All that preparing was given is gone before the prepared module is used.
static int set_up(void **state) {
    Fixture *f = *state = calloc(1, sizeof(*f));
    assert_non_null(f);
    hone_context *context = hone_context_create(NULL);
    hone_options *options = hone_options_create(NULL);
    f->vertex = load(HONE_TEST_DATA "/link/scene.vert.spv", f->files[0]);
    f->fragment = load(HONE_TEST_DATA "/link/scene.frag.spv", f->files[1]);
    const hone_bytes input = load(HONE_TEST_DATA "/link/scene.frag.spv", f->expected[0]);
    assert_int_equal(hone_prepare(context, input.data, input.size, options, &f->prepared), HONE_OK);
    memset(f->expected[0], 0, MAX_BYTES);
    hone_options_destroy(options);
    hone_context_destroy(context);
    f->context = hone_context_create(NULL);
    f->options = hone_options_create(NULL);
    assert_int_equal(hone_options_add(f->options, "-O"), HONE_OK);
    return 0;
}

static int tear_down(void **state) {
    Fixture *f = *state;
    hone_prepared_destroy(f->prepared);
    hone_options_destroy(f->options);
    hone_context_destroy(f->context);
    free(f);
    return 0;
}

// A negative count of taps is not among the variants that preparing makes.
static hone_status specialize_set(hone_context *context, const hone_prepared *prepared, int set, hone_bytes *output) {
    const struct {
        float gain;
        int32_t taps;
    } data = {(float)set, set - 2};
    const hone_spec_entry entries[] = {{0, 4, 4}, {1, 0, 4}, {77, 1000, 3}};
    return hone_specialize(context, prepared, &(hone_spec_info){3, entries, sizeof(data), &data}, output);
}

// Returns NULL if any output differs. The threads share options too.
static void *specialize_repeatedly(void *data) {
    Fixture *f = data;
    hone_context *context = hone_context_create(NULL);
    for (int i = 0; i < SETS * ROUNDS && data; i++) {
        hone_bytes output;
        if (specialize_set(context, f->prepared, i % SETS, &output) != HONE_OK ||
            memcmp(output.data, f->expected[i % SETS], output.size) != 0 ||
            hone_optimize(context, f->vertex.data, f->vertex.size, f->options, &output) != HONE_OK)
            data = NULL;
    }
    hone_context_destroy(context);
    return data;
}

static void threads_share_a_prepared_module(void **state) {
    Fixture *f = *state;
    for (int set = 0; set < SETS; set++) {
        hone_bytes output;
        assert_int_equal(specialize_set(f->context, f->prepared, set, &output), HONE_OK);
        assert_in_range(output.size, 20, MAX_BYTES);
        memcpy(f->expected[set], output.data, output.size);
    }
    assert_memory_not_equal(f->expected[SETS - 1], f->expected[SETS - 2], MAX_BYTES);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) assert_int_equal(pthread_create(&threads[i], NULL, specialize_repeatedly, f), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

// Hands out one region from its start, and takes nothing back.
typedef struct Region {
    size_t used;
    max_align_t bytes[(4 << 20) / sizeof(max_align_t)];
} Region;

static void *allocate_in_region(void *user, size_t size) {
    Region *region = user;
    const size_t start = region->used;
    region->used += size / sizeof(max_align_t) + 1;
    return region->used <= sizeof(region->bytes) / sizeof(max_align_t) ? region->bytes + start : NULL;
}

static void release_nothing(void *user, void *memory, size_t size) { (void)user, (void)memory, (void)size; }

// Any write would be a race between threads, though one that they seldom lose. So here it is a fault.
static void specializing_only_reads_a_prepared_module(void **state) {
    Fixture *f = *state;
    Region *region = mmap(NULL, sizeof(Region), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(region, MAP_FAILED);
    hone_context *context = hone_context_create(&(hone_allocator){allocate_in_region, release_nothing, region});
    char file[MAX_BYTES];
    const hone_bytes input = load(HONE_TEST_DATA "/specialize/switches.comp.spv", file);
    hone_prepared *prepared = NULL;
    assert_int_equal(hone_prepare(context, input.data, input.size, f->options, &prepared), HONE_OK);
    assert_int_equal(mprotect(region, sizeof(Region), PROT_READ), 0);
    hone_bytes output;
    assert_int_equal(hone_specialize(f->context, prepared, NULL, &output), HONE_OK);
    assert_int_equal(mprotect(region, sizeof(Region), PROT_READ | PROT_WRITE), 0);
    hone_prepared_destroy(prepared);
    hone_context_destroy(context);
    assert_int_equal(munmap(region, sizeof(Region)), 0);
}

static void values_must_fit(void **state) {
    Fixture *f = *state;
    const uint64_t data = 0;
    const hone_spec_entry wrong[] = {{0, 0, 8}, {1, 5, 4}, {1, UINT32_MAX, 4}};
    hone_bytes output;
    for (size_t i = 0; i < sizeof(wrong) / sizeof(*wrong); i++) {
        const hone_spec_info info = {1, &wrong[i], sizeof(data), &data};
        assert_int_equal(hone_specialize(f->context, f->prepared, &info, &output), HONE_ERROR_ARGUMENT);
        assert_non_null(strstr(hone_context_message(f->context), "specialisation constant"));
        assert_int_equal(output.size, 0);
    }
    assert_int_equal(hone_specialize(f->context, f->prepared, NULL, &output), HONE_OK);
}

static void a_bad_module_is_not_prepared(void **state) {
    Fixture *f = *state;
    hone_prepared *prepared = f->prepared;
    assert_int_equal(hone_prepare(f->context, f->fragment.data, 42, f->options, &prepared), HONE_ERROR_INVALID);
    assert_null(prepared);
}

typedef struct Budget {
    int left, held;
} Budget;

static void *allocate(void *user, size_t size) {
    Budget *budget = user;
    if (budget->left-- == 0) return NULL;
    budget->held++;
    return malloc(size);
}

static void release(void *user, void *memory, size_t size) {
    (void)size;
    ((Budget *)user)->held--;
    free(memory);
}

static void each_allocation_may_fail(void **state) {
    Fixture *f = *state;
    hone_status status = HONE_ERROR_MEMORY;
    for (int allowed = 1; status != HONE_OK; allowed++) {
        Budget budget = {allowed, 0};
        hone_context *context = hone_context_create(&(hone_allocator){allocate, release, &budget});
        hone_prepared *prepared = NULL;
        hone_bytes output;
        status = hone_prepare(context, f->fragment.data, f->fragment.size, f->options, &prepared);
        if (status == HONE_OK) status = specialize_set(context, prepared, 0, &output);
        hone_link_result linked;
        if (status == HONE_OK)
            status = hone_link(context, (hone_bytes[]){f->vertex, f->fragment}, 2, f->options, HONE_LINK_PACK, &linked);
        assert_int_equal(status, budget.left < 0 ? HONE_ERROR_MEMORY : HONE_OK);
        if (status != HONE_OK) // the context is still of use
            assert_int_equal(specialize_set(context, prepared ? prepared : f->prepared, 1, &output), HONE_OK);
        hone_context_destroy(context);
        hone_prepared_destroy(prepared);
        assert_int_equal(budget.held, 0);
    }
}

static void a_link_error_names_its_module(void **state) {
    Fixture *f = *state;
    hone_link_result linked;
    const hone_bytes modules[] = {f->fragment, {f->vertex.data, 42}};
    assert_int_equal(hone_link(f->context, modules, 2, f->options, 0, &linked), HONE_ERROR_INVALID);
    assert_int_equal(linked.failed, 1);
    assert_null(linked.stages);
    assert_int_equal(hone_link(f->context, NULL, 0, f->options, 0, &linked), HONE_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_prepared_module), cmocka_unit_test(values_must_fit),
        cmocka_unit_test(a_bad_module_is_not_prepared),    cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(a_link_error_names_its_module),   cmocka_unit_test(specializing_only_reads_a_prepared_module),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
