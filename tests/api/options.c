// hone_options: what it refuses, and that a failure or a copy changes nothing.
#include "opt/options.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

// Fails once, after `grants` allocations.
typedef struct Budget {
    int grants;
    size_t held;
} Budget;

static void *allocate(void *user, size_t size) {
    Budget *budget = user;
    if (budget->grants-- == 0) return NULL;
    budget->held += size;
    return malloc(size);
}

static void release(void *user, void *memory, size_t size) {
    ((Budget *)user)->held -= size;
    free(memory);
}

static void wrong_flags_are_named(void **state) {
    (void)state;
    static const struct {
        const char *flag;
        hone_status status;
        const char *message;
    } cases[] = {
        {"", HONE_ERROR_ARGUMENT, "unknown flag ''"},
        {"--strip", HONE_ERROR_ARGUMENT, "unknown flag '--strip'"},
        {"-O=2", HONE_ERROR_ARGUMENT, "-O takes no value"},
        {"--target-env", HONE_ERROR_ARGUMENT, "--target-env needs a value"},
        {"--scalar-replacement=-1", HONE_ERROR_ARGUMENT, "'-1' is not a value"},
        {"--max-id-bound=4294967296", HONE_ERROR_ARGUMENT, "'4294967296' is not a value"},
        {"--loop-fusion=4", HONE_ERROR_UNSUPPORTED, "--loop-fusion is not supported: "},
    };
    hone_options *options = hone_options_create(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(hone_options_add(options, cases[i].flag), cases[i].status);
        assert_memory_equal(hone_options_message(options), cases[i].message, strlen(cases[i].message));
        assert_int_equal(options->step_count, 0);
    }
    assert_int_equal(hone_options_add(options, "-O"), HONE_OK);
    assert_string_equal(hone_options_message(options), "");
    hone_options_destroy(options);
}

static void adjacent_engine_flags_share_one_step(void **state) {
    (void)state;
    static const char *const flags[] = {"--inline-entry-points-exhaustive", "--strict-float", "--ssa-rewrite", "--ccp"};
    hone_options *options = hone_options_create(NULL);
    for (size_t i = 0; i < COUNT_OF(flags); i++) assert_int_equal(hone_options_add(options, flags[i]), HONE_OK);
    assert_int_equal(options->step_count, 1);
    assert_int_equal(options->steps[0].engines, ENGINE_INLINE | ENGINE_PROMOTE | ENGINE_SIMPLIFY);
    hone_options_destroy(options);
}

static void add_or_retry(hone_options *options, const char *flag) {
    const uint32_t steps = options->step_count;
    const hone_status status = hone_options_add(options, flag);
    if (status == HONE_OK) return;
    assert_int_equal(status, HONE_ERROR_MEMORY);
    assert_int_equal(options->step_count, steps);
    assert_int_equal(hone_options_add(options, flag), HONE_OK);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    enum { REPEATS = 5 };
    Budget budget = {-1, 0};
    for (int grants = 0; budget.grants < 0; grants++) {
        budget.grants = grants;
        hone_options *options = hone_options_create(&(hone_allocator){allocate, release, &budget});
        if (!options) continue;
        for (int i = 0; i < REPEATS; i++) {
            add_or_retry(options, "-O");
            add_or_retry(options, "--switch-descriptorset=1:2");
        }
        hone_options *copy = hone_options_copy(options);
        hone_options_destroy(options);
        if (copy) {
            assert_int_equal(copy->step_count, 2 * REPEATS);
            assert_string_equal(copy->steps[2 * REPEATS - 1].argument, "1:2");
        }
        hone_options_destroy(copy);
        assert_int_equal(budget.held, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_flags_are_named),
        cmocka_unit_test(adjacent_engine_flags_share_one_step),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
