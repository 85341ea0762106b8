// SPIRV-Tools' C optimiser interface, over libhone's public one.
#include "hone.h"
#include "spirv-tools/hone_libspirv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// SPIRV-Tools' core library makes options too. Its own start with a bool, so this byte tells the two apart.
enum { OPTIONS_TAG = 0xA5 };

struct spv_optimizer_options_t {
    uint8_t tag;
    bool preserve_bindings, preserve_spec_constants;
    uint32_t max_id_bound;
};

struct spv_optimizer_t {
    hone_context *context;
    hone_options *passes;
    bool lost_a_pass; // for want of memory, perhaps in a call that cannot say so
    spv_message_consumer consumer;
    char message[1024];
};

static void report(spv_optimizer_t *optimizer, const char *message) {
    (void)snprintf(optimizer->message, sizeof(optimizer->message), "%s", message);
    if (optimizer->consumer) optimizer->consumer(SPV_MSG_ERROR, "", &(spv_position_t){0}, optimizer->message);
}

const char *hone_spv_optimizer_message(const spv_optimizer_t *optimizer) { return optimizer->message; }

// ---- Optimisers ----

spv_optimizer_t *spvOptimizerCreate(spv_target_env env) {
    (void)env;
    spv_optimizer_t *optimizer = calloc(1, sizeof(*optimizer));
    if (!optimizer) return NULL;
    optimizer->context = hone_context_create(NULL);
    optimizer->passes = hone_options_create(NULL);
    if (optimizer->context && optimizer->passes) return optimizer;
    spvOptimizerDestroy(optimizer);
    return NULL;
}

void spvOptimizerDestroy(spv_optimizer_t *optimizer) {
    if (!optimizer) return;
    hone_context_destroy(optimizer->context);
    hone_options_destroy(optimizer->passes);
    free(optimizer);
}

void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer) {
    optimizer->consumer = consumer;
}

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag) {
    const hone_status status = hone_options_add(optimizer->passes, flag);
    if (status == HONE_ERROR_MEMORY) optimizer->lost_a_pass = true;
    if (status != HONE_OK) report(optimizer, hone_options_message(optimizer->passes));
    return status == HONE_OK;
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!spvOptimizerRegisterPassFromFlag(optimizer, flags[i])) return false;
    return true;
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer, const char **flags,
                                                                    size_t count) {
    return spvOptimizerRegisterPassFromFlag(optimizer, "--preserve-interface") &&
           spvOptimizerRegisterPassesFromFlags(optimizer, flags, count);
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer) {
    spvOptimizerRegisterPassFromFlag(optimizer, "--legalize-hlsl");
}

void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer) {
    spvOptimizerRegisterPassFromFlag(optimizer, "-O");
}

void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer) { spvOptimizerRegisterPassFromFlag(optimizer, "-Os"); }

// ---- Running ----

// Returns a copy of `passes` with the settings of one run, or NULL when there is no memory.
static hone_options *with_settings(const hone_options *passes, const struct spv_optimizer_options_t *settings) {
    hone_options *options = hone_options_copy(passes);
    if (!options || !settings) return options;
    char bound[32];
    (void)snprintf(bound, sizeof(bound), "--max-id-bound=%lu", (unsigned long)settings->max_id_bound);
    if ((!settings->preserve_bindings || hone_options_add(options, "--preserve-bindings") == HONE_OK) &&
        (!settings->preserve_spec_constants || hone_options_add(options, "--preserve-spec-constants") == HONE_OK) &&
        (settings->max_id_bound <= kDefaultMaxIdBound || hone_options_add(options, bound) == HONE_OK))
        return options;
    hone_options_destroy(options);
    return NULL;
}

// Two blocks, as SPIRV-Tools makes them, since one spvBinaryDestroy serves both libraries in a program that has both.
static spv_binary copy_binary(hone_bytes module) {
    spv_binary binary = malloc(sizeof(*binary));
    if (!binary) return NULL;
    *binary = (spv_binary_t){malloc(module.size), module.size / sizeof(uint32_t)};
    if (!binary->code) {
        free(binary);
        return NULL;
    }
    memcpy(binary->code, module.data, module.size);
    return binary;
}

void spvBinaryDestroy(spv_binary binary) {
    if (binary) free(binary->code);
    free(binary);
}

static spv_result_t fail(spv_optimizer_t *optimizer, spv_result_t result, const char *message) {
    report(optimizer, message);
    return result;
}

spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *words, size_t word_count, spv_binary *result,
                             spv_optimizer_options options) {
    *result = NULL;
    if (options && options->tag != OPTIONS_TAG)
        return fail(optimizer, SPV_ERROR_INVALID_POINTER,
                    "the optimiser options were made by SPIRV-Tools: link hone-spirv-tools before it");
    hone_options *all = optimizer->lost_a_pass ? NULL : with_settings(optimizer->passes, options);
    if (!all) return fail(optimizer, SPV_ERROR_OUT_OF_MEMORY, "out of memory");
    hone_bytes module;
    const hone_status status = hone_optimize(optimizer->context, words, word_count * sizeof(*words), all, &module);
    hone_options_destroy(all);
    if (status != HONE_OK)
        return fail(optimizer, status == HONE_ERROR_MEMORY ? SPV_ERROR_OUT_OF_MEMORY : SPV_ERROR_INTERNAL,
                    hone_context_message(optimizer->context));
    *result = copy_binary(module);
    return *result ? SPV_SUCCESS : fail(optimizer, SPV_ERROR_OUT_OF_MEMORY, "out of memory");
}

const uint32_t *hone_spv_live_inputs(spv_optimizer_t *optimizer, spv_binary module, size_t *count) {
    hone_bytes locations;
    if (hone_live_inputs(optimizer->context, module->code, module->wordCount * sizeof(uint32_t), &locations) != HONE_OK)
        report(optimizer, hone_context_message(optimizer->context));
    *count = locations.size / sizeof(uint32_t);
    return locations.data;
}

// ---- Options ----

spv_optimizer_options spvOptimizerOptionsCreate(void) {
    spv_optimizer_options options = malloc(sizeof(*options));
    if (options) *options = (struct spv_optimizer_options_t){.tag = OPTIONS_TAG};
    return options;
}

void spvOptimizerOptionsDestroy(spv_optimizer_options options) { free(options); }

void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound) { options->max_id_bound = bound; }

void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool preserve) {
    options->preserve_bindings = preserve;
}

void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool preserve) {
    options->preserve_spec_constants = preserve;
}

void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool run) {
    (void)options;
    (void)run;
}

void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options other) {
    (void)options;
    (void)other;
}
