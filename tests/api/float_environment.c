// Folded floats must not depend on how the caller has set up its floating-point unit.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for feenableexcept
#include "hone.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fenv.h>
#include <stdio.h>

static void folding_ignores_and_keeps_the_environment(void **state) {
    (void)state;
    uint32_t input[1024];
    FILE *file = fopen(HONE_TEST_DATA "/fold/inexact.spv", "rb");
    assert_non_null(file);
    const size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    hone_context *usual = hone_context_create(NULL), *unusual = hone_context_create(NULL);
    hone_options *options = hone_options_create(NULL);
    assert_int_equal(hone_options_add(options, "-O"), HONE_OK);
    hone_bytes expected, found;
    assert_int_equal(hone_optimize(usual, input, size, options, &expected), HONE_OK);

    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        fesetround(modes[i]);
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW);
        const hone_status status = hone_optimize(unusual, input, size, options, &found);
        const int mode = fegetround();
        fesetenv(FE_DFL_ENV);
        assert_int_equal(status, HONE_OK);
        assert_int_equal(mode, modes[i]);
        assert_int_equal(found.size, expected.size);
        assert_memory_equal(found.data, expected.data, expected.size);
    }
    hone_options_destroy(options);
    hone_context_destroy(usual);
    hone_context_destroy(unusual);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(folding_ignores_and_keeps_the_environment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
