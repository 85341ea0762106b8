// The SPIRV-Tools interface has no allocator to set, so the linker routes its malloc here, where each call fails in
// turn.
#include "spirv-tools/hone_libspirv.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static long grants = -1, held;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's --wrap chooses these names
void *__real_malloc(size_t size);
void __real_free(void *memory);

void *__wrap_malloc(size_t size) {
    if (grants-- == 0) return NULL;
    held++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *memory = __wrap_malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void __wrap_free(void *memory) {
    held -= memory != NULL;
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// Returns the size of the result, or 0 if some call reported that there was no memory.
static size_t optimize(const uint32_t *words, size_t count) {
    spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spv_binary result = NULL;
    if (optimizer && options) {
        spvOptimizerOptionsSetPreserveBindings(options, true);
        spvOptimizerRegisterPerformancePasses(optimizer); // cannot say that it failed
        spvOptimizerRegisterPassFromFlag(optimizer, "--switch-descriptorset=0:1");
        const spv_result_t status = spvOptimizerRun(optimizer, words, count, &result, options);
        assert_int_equal(status, result ? SPV_SUCCESS : SPV_ERROR_OUT_OF_MEMORY);
    }
    const size_t size = result ? result->wordCount : 0;
    spvBinaryDestroy(result);
    spvOptimizerOptionsDestroy(options);
    spvOptimizerDestroy(optimizer);
    return size;
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    static uint32_t words[2048];
    FILE *file = fopen(HONE_TEST_DATA "/link/scene.frag.spv", "rb");
    assert_non_null(file);
    const size_t count = fread(words, sizeof(*words), sizeof(words) / sizeof(*words), file);
    (void)fclose(file);
    const size_t expected = optimize(words, count);
    assert_in_range(expected, 1, count - 1);
    long failures = 0;
    for (size_t size = 0; !size; failures++) {
        grants = failures;
        size = optimize(words, count);
        assert_int_equal(size, grants < 0 ? 0 : expected);
        assert_int_equal(held, 0);
    }
    assert_true(failures > 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
