/* The part of SPIRV-Tools' C interface that libhone-spirv-tools exports, for programs that do not have its headers.
 * Where spirv-tools/libspirv.h can be found, that is used instead, so that both libraries can serve one program.
 * docs/integration.md describes each difference in behaviour.
 */
#ifndef HONE_LIBSPIRV_H
#define HONE_LIBSPIRV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__has_include) && !defined(HONE_BUILDING_SPIRV_TOOLS)
#if __has_include(<spirv-tools/libspirv.h>)
#include <spirv-tools/libspirv.h>
#define HONE_HAS_SPIRV_TOOLS_HEADERS
#endif
#endif

#if defined(_WIN32) && defined(HONE_BUILDING_SPIRV_TOOLS)
#define HONE_SPV_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define HONE_SPV_API __attribute__((visibility("default")))
#else
#define HONE_SPV_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef HONE_HAS_SPIRV_TOOLS_HEADERS

/* The results that hone gives. */
typedef enum spv_result_t {
    SPV_SUCCESS = 0,
    SPV_ERROR_INTERNAL = -1,
    SPV_ERROR_OUT_OF_MEMORY = -2,
    SPV_ERROR_INVALID_POINTER = -3
} spv_result_t;

typedef enum spv_message_level_t {
    SPV_MSG_FATAL,
    SPV_MSG_INTERNAL_ERROR,
    SPV_MSG_ERROR,
    SPV_MSG_WARNING,
    SPV_MSG_INFO,
    SPV_MSG_DEBUG
} spv_message_level_t;

/* It has no effect: the output keeps the input's SPIR-V version. */
typedef enum spv_target_env {
    SPV_ENV_UNIVERSAL_1_0 = 0,
    SPV_ENV_UNIVERSAL_1_1 = 2,
    SPV_ENV_UNIVERSAL_1_2 = 10,
    SPV_ENV_UNIVERSAL_1_3 = 17,
    SPV_ENV_UNIVERSAL_1_4 = 20,
    SPV_ENV_UNIVERSAL_1_5 = 22,
    SPV_ENV_UNIVERSAL_1_6 = 24,
    SPV_ENV_VULKAN_1_0 = 1,
    SPV_ENV_VULKAN_1_1 = 18,
    SPV_ENV_VULKAN_1_1_SPIRV_1_4 = 21,
    SPV_ENV_VULKAN_1_2 = 23,
    SPV_ENV_VULKAN_1_3 = 25,
    SPV_ENV_VULKAN_1_4 = 26,
    SPV_ENV_OPENGL_4_0 = 5,
    SPV_ENV_OPENGL_4_1 = 6,
    SPV_ENV_OPENGL_4_2 = 7,
    SPV_ENV_OPENGL_4_3 = 8,
    SPV_ENV_OPENGL_4_5 = 9,
    SPV_ENV_OPENCL_1_2 = 11,
    SPV_ENV_OPENCL_2_0 = 13,
    SPV_ENV_OPENCL_2_1 = 3,
    SPV_ENV_OPENCL_2_2 = 4,
    SPV_ENV_OPENCL_EMBEDDED_1_2 = 12,
    SPV_ENV_OPENCL_EMBEDDED_2_0 = 14,
    SPV_ENV_OPENCL_EMBEDDED_2_1 = 15,
    SPV_ENV_OPENCL_EMBEDDED_2_2 = 16
} spv_target_env;

static const uint32_t kDefaultMaxIdBound = 0x3FFFFF;

typedef struct spv_position_t {
    size_t line, column, index;
} spv_position_t;

typedef struct spv_binary_t {
    uint32_t *code;
    size_t wordCount;
} spv_binary_t;

typedef spv_binary_t *spv_binary;
typedef struct spv_optimizer_t spv_optimizer_t;
typedef struct spv_optimizer_options_t *spv_optimizer_options;
typedef struct spv_validator_options_t *spv_validator_options;
typedef void (*spv_message_consumer)(spv_message_level_t level, const char *source, const spv_position_t *position,
                                     const char *message);

/* Both return NULL when there is no memory. An optimiser serves one thread at a time, and can run many modules. */
HONE_SPV_API spv_optimizer_t *spvOptimizerCreate(spv_target_env env);
HONE_SPV_API spv_optimizer_options spvOptimizerOptionsCreate(void);

/* All three allow NULL. */
HONE_SPV_API void spvOptimizerDestroy(spv_optimizer_t *optimizer);
HONE_SPV_API void spvOptimizerOptionsDestroy(spv_optimizer_options options);
HONE_SPV_API void spvBinaryDestroy(spv_binary binary);

/* `consumer` hears why a call failed. */
HONE_SPV_API void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer);

/* --legalize-hlsl, -O and -Os. */
HONE_SPV_API void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer);
HONE_SPV_API void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer);
HONE_SPV_API void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer);

/* These take the flags of `hone opt`, and return false at the first that is unknown or refused. */
HONE_SPV_API bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag);
HONE_SPV_API bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags, size_t count);
HONE_SPV_API bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer,
                                                                                 const char **flags, size_t count);

/* Points `result` at a module for spvBinaryDestroy, or at NULL after an error. `options` may be NULL. */
HONE_SPV_API spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *words, size_t word_count,
                                          spv_binary *result, spv_optimizer_options options);

HONE_SPV_API void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound);
HONE_SPV_API void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool preserve);
HONE_SPV_API void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool preserve);

/* These have no effect: hone is not a validator, and its reader's own checks always run. */
HONE_SPV_API void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool run);
HONE_SPV_API void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options other);

#endif

/* hone's additions, for optimizer.hpp. */

/* The last message that the consumer heard, or would have heard. */
HONE_SPV_API const char *hone_spv_optimizer_message(const spv_optimizer_t *optimizer);

/* The input locations that a module reads, which last until the optimiser's next run. NULL after an error. */
HONE_SPV_API const uint32_t *hone_spv_live_inputs(spv_optimizer_t *optimizer, spv_binary module, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
