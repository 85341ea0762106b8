// usage: from_c FLAG... < INPUT > OUTPUT
// Drives the C interface as a program written for SPIRV-Tools does.
#include <spirv-tools/hone_libspirv.h>

#include <stdio.h>

static void print_message(spv_message_level_t level, const char *source, const spv_position_t *position,
                          const char *message) {
    (void)source, (void)position;
    (void)fprintf(stderr, "level %d: %s\n", (int)level, message);
}

int main(int count, char **words) {
    static uint32_t input[1 << 16];
    const size_t word_count = fread(input, sizeof(*input), sizeof(input) / sizeof(*input), stdin);
    spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
    spvOptimizerSetMessageConsumer(optimizer, print_message);
    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spvOptimizerOptionsSetRunValidator(options, true);
    spvOptimizerOptionsSetPreserveBindings(options, true);
    spv_binary result = NULL;
    const bool done = spvOptimizerRegisterPassesFromFlags(optimizer, (const char **)words + 1, (size_t)count - 1) &&
                      spvOptimizerRun(optimizer, input, word_count, &result, options) == SPV_SUCCESS;
    if (done) (void)fwrite(result->code, sizeof(*result->code), result->wordCount, stdout);
    spvBinaryDestroy(result);
    spvOptimizerOptionsDestroy(options);
    spvOptimizerDestroy(optimizer);
    return !done;
}
