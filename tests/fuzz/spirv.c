/* Reads any bytes as SPIR-V, and optimises, specialises and analyses them, or links them if they are several modules in
 * a row. The header's generator word chooses the work. With HONE_FUZZ_VALIDATE set in the environment, a valid input
 * must also give a valid output. */
#include <hone.h>
#include <spirv-tools/libspirv.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, GENERATOR = 2, BOUND = 3, MAX_STAGES = 5 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_valid(const void *data, size_t size, bool explain) {
    spv_context validator = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetFriendlyNames(options, false);
    spv_diagnostic diagnostic = NULL;
    const spv_result_t result =
        spvValidateWithOptions(validator, options, &(spv_const_binary_t){data, size / 4}, &diagnostic);
    if (diagnostic && explain) fprintf(stderr, "invalid output: %s\n", diagnostic->error);
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(validator);
    return result == SPV_SUCCESS;
}

static void optimise(hone_context *context, const uint8_t *data, size_t size, uint32_t choice) {
    static const char *const recipes[] = {"-O",           "-O", "-O", "-O", "-Os", "--legalize-hlsl", "--compact-ids",
                                          "--compact-ids"};
    hone_options *options = hone_options_create(NULL);
    size_t count = 0;
    while (hone_flag_at(count)) count++;
    /* Any flag that needs no value may come before and after the recipe. */
    const hone_flag *before = hone_flag_at((choice >> 8 & 0x3ff) % (2 * count + 1));
    const hone_flag *after = hone_flag_at((choice >> 18 & 0x3ff) % (2 * count + 1));
    if (before) hone_options_add(options, before->name);
    hone_options_add(options, recipes[choice % 8]);
    if (after) hone_options_add(options, after->name);
    hone_bytes output;
    const hone_status status = hone_optimize(context, data, size, options, &output);
    if (status == HONE_OK && getenv("HONE_FUZZ_VALIDATE") && !is_valid(output.data, output.size, false) &&
        is_valid(data, size, false) && !is_valid(output.data, output.size, true)) {
        fprintf(stderr, "flags: %s %s %s\n", before ? before->name : "", recipes[choice % 8], after ? after->name : "");
        abort();
    }
    hone_options_destroy(options);
}

static void analyse(hone_context *context, const uint8_t *data, size_t size) {
    if (hone_dump(context, data, size, &(hone_bytes){0}) != HONE_OK) return;
    hone_lint(context, data, size, HONE_CHECK_WAVE_GRADIENT | HONE_CHECK_DIVERGENT_GRADIENT, &(hone_findings){0});
    hone_wave_sensitivity(context, data, size, &(hone_wave_map){0});
    hone_cfg_compute(context, data, size, &(hone_cfg){0});
    const hone_deps *deps;
    if (hone_deps_compute(context, data, size, HONE_POLICY_SOUND, 1, &deps) == HONE_OK && deps->entry_point_count &&
        deps->entry_points->input_count && deps->entry_points->output_count)
        hone_deps_why(context, deps, 0, 0, 0, &(hone_chain){0});
}

static void specialise(hone_context *context, const uint8_t *data, size_t size, uint32_t choice) {
    const uint32_t values[] = {choice >> 8 & 3, choice >> 10};
    const hone_spec_entry entries[] = {{choice >> 10 & 3, 0, 4}, {choice >> 12 & 31, 4, 4}};
    hone_options *options = hone_options_create(NULL);
    hone_prepared *prepared;
    if (hone_prepare(context, data, size, options, &prepared) == HONE_OK)
        hone_specialize(context, prepared, &(hone_spec_info){choice % 3, entries, sizeof(values), values},
                        &(hone_bytes){0});
    hone_prepared_destroy(prepared);
    hone_options_destroy(options);
}

/* Returns false if there is only one module. */
static bool link_stages(hone_context *context, const uint8_t *data, size_t size, uint32_t choice) {
    hone_bytes stages[MAX_STAGES] = {{data, size}};
    size_t count = 1;
    for (size_t at = 4; at + 4 <= size && count < MAX_STAGES; at += 4) {
        if (memcmp(data + at, &(uint32_t){MAGIC}, 4) != 0) continue;
        stages[count - 1].size -= size - at;
        stages[count++] = (hone_bytes){data + at, size - at};
    }
    if (count == 1) return false;
    hone_options *options = hone_options_create(NULL);
    hone_link_result result;
    const hone_status status = hone_link(context, stages, count, options, choice % 2 ? HONE_LINK_PACK : 0, &result);
    hone_options_destroy(options);
    bool valid = status == HONE_OK && getenv("HONE_FUZZ_VALIDATE");
    for (size_t i = 0; i < count; i++) valid = valid && is_valid(stages[i].data, stages[i].size, false);
    for (size_t i = 0; i < count; i++)
        if (valid && !is_valid(result.stages[i].module.data, result.stages[i].module.size, true)) abort();
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static hone_context *context;
    if (!context) context = hone_context_create(NULL);
    hone_context_limits(context)->instructions = 50000;
    hone_context_limits(context)->memory_bytes = 200 << 20;
    uint32_t choice = 0;
    if (size >= sizeof(uint32_t[HEADER_WORDS])) memcpy(&choice, data + sizeof(uint32_t[GENERATOR]), sizeof(choice));
    if (link_stages(context, data, size, choice)) return 0;
    if ((choice >> 3) % 8 == 1)
        analyse(context, data, size);
    else if ((choice >> 3) % 8 == 2)
        specialise(context, data, size, choice);
    else
        optimise(context, data, size, choice);
    return 0;
}

#if HONE_FUZZ
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);

static uint32_t roll(uint64_t *state, size_t sides) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 33) % sides);
}

/* Changes whole words and instructions, since few changes to bytes get past the reader. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed) {
    static uint32_t starts[1 << 16], copy[1 << 16];
    uint32_t *words = (uint32_t *)(void *)data, count = 0;
    uint64_t state = seed;
    const size_t total = size / 4;
    for (uint32_t at = 0, step; count < 1 << 16 && at < total; at += step) {
        step = words[at] == MAGIC ? HEADER_WORDS : words[at] >> 16;
        if (!step || step > total - at) break;
        if (words[at] != MAGIC) starts[count++] = at;
    }
    if (!count || roll(&state, 16) == 0) return LLVMFuzzerMutate(data, size, limit);
    const uint32_t index = roll(&state, count), near = (index + count - roll(&state, 8) % count) % count;
    uint32_t *in = words + starts[index], *other = words + starts[roll(&state, 2) ? near : roll(&state, count)];
    const uint32_t length = in[0] >> 16, other_length = other[0] >> 16, operand = roll(&state, length);
    const size_t rest = size - sizeof(uint32_t) * starts[index];
    switch (roll(&state, 12)) {
    case 0:
    case 1: words[GENERATOR] = roll(&state, UINT32_MAX); return size;
    case 2: /* another opcode */
        in[0] = length << 16 | ((roll(&state, 2) ? other[0] : in[0] + roll(&state, 9) - 4) & 0xffff);
        return size;
    case 3: /* one instruction less */
        memmove(in, in + length, rest - sizeof(uint32_t) * length);
        return size - sizeof(uint32_t) * length;
    case 4: /* one more, perhaps with a new result */
        if (size + sizeof(uint32_t) * other_length > limit) return size;
        memcpy(copy, other, sizeof(uint32_t) * other_length);
        if (other_length > 2 && roll(&state, 4)) copy[1 + roll(&state, 2)] = words[BOUND]++;
        memmove(in + other_length, in, rest);
        memcpy(in, copy, sizeof(uint32_t) * other_length);
        return size + sizeof(uint32_t) * other_length;
    case 5: /* one operand less */
        if (!operand) return size;
        memmove(in + operand, in + operand + 1, rest - sizeof(uint32_t) * (operand + 1));
        in[0] -= 1 << 16;
        return size - sizeof(uint32_t);
    case 6: /* one more */
        if (size + sizeof(uint32_t) > limit) return size;
        memmove(in + operand + 1, in + operand, rest - sizeof(uint32_t) * operand);
        in[0] += 1 << 16;
        return size + sizeof(uint32_t);
    case 7:
        in[length - 1 - operand / 2] =
            (const uint32_t[]){0, 1, 2, 3, 4, 7, 16, 64, 1U << 31, UINT32_MAX}[roll(&state, 10)];
        return size;
    case 8: in[length - 1 - operand / 2] += roll(&state, 7) - 3; return size;
    default:
        if (operand) in[operand] = other[roll(&state, other_length)];
        return size;
    }
}
#endif
