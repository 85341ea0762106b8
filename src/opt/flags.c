// Every flag of the optimiser. docs/flags.md shows this table, and a test keeps the two equal.
#include "opt/flags.h"

#include "legal/legalize.h"
#include "opt/passes.h"
#include "passes/passes.h"
#include "specialize/constants.h"

#include <string.h>

#define TURNS_ON(setting) .turns_on = offsetof(hone_options, setting)
#define REFUSED(name, value, reason)                                                                                   \
    {                                                                                                                  \
        .about = { name, value, reason, true }                                                                         \
    }
#define FLAG(name, value, summary, ...)                                                                                \
    { .about = {name, value, summary, false}, __VA_ARGS__ }
#define NO_EFFECT .engines = 0

#define FOR_VALIDATOR "no effect: it steers spirv-opt's validator, and hone has none"
#define NO_LOOP_TRANSFORMS "hone only unrolls loops fully, where they are marked Unroll"

static bool read_count(const char *value, uint32_t *count) {
    value = parse_number(value, count);
    return value && !*value;
}

static bool is_count(const char *value) { return read_count(value, &(uint32_t){0}); }

// SPIR-V's universal limits let every module have this many ids.
static bool is_id_bound(const char *value) {
    uint32_t bound = 0;
    return read_count(value, &bound) && bound >= 0x3FFFFF;
}

static bool is_target_env(const char *value) {
    static const char names[] = " vulkan1.0 vulkan1.1 vulkan1.1spv1.4 vulkan1.2 vulkan1.3 vulkan1.4"
                                " spv1.0 spv1.1 spv1.2 spv1.3 spv1.4 spv1.5 spv1.6"
                                " opencl1.2 opencl2.0 opencl2.1 opencl2.2"
                                " opencl1.2embedded opencl2.0embedded opencl2.1embedded opencl2.2embedded"
                                " opengl4.0 opengl4.1 opengl4.2 opengl4.3 opengl4.5";
    for (const char *name = names; name; name = strchr(name, ' ')) {
        const size_t length = strcspn(++name, " ");
        if (strncmp(name, value, length) == 0 && !value[length]) return true;
    }
    return false;
}

static void set_max_id_bound(hone_options *options, const char *value) { read_count(value, &options->max_id_bound); }

static void set_compact_ids(hone_options *options, const char *value) {
    (void)value;
    options->compact_ids = true;
    options->canonical_ids = false;
}

static bool is_decimal(const char *value) { return parse_decimal(value, &(double){0}); }
static bool is_add_or_remove(const char *value) { return strcmp(value, "add") == 0 || strcmp(value, "remove") == 0; }
static bool is_any_stage(const char *value) { return strcmp(value, "any-stage") == 0; }

static bool is_pair(const char *value) {
    value = parse_number_pair(value, (uint32_t[2]){0});
    return value && !*value;
}

static bool is_number_list(const char *value) {
    while (value && value[strspn(value, " \t")]) value = parse_listed_number(value, &(uint32_t){0});
    return value != NULL;
}

static bool is_pair_list(const char *value) {
    do value = parse_number_pair(value, (uint32_t[2]){0});
    while (value && value[strspn(value, " \t")]);
    return value != NULL;
}

enum {
    FOLD = ENGINE_SIMPLIFY,
    BRANCHES = ENGINE_SIMPLIFY | ENGINE_TIDY,
    DEAD_CODE = ENGINE_SWEEP | ENGINE_DROP_UNUSED,
};

// clang-format off
static const Flag flags[] = {
    // ---- Recipes and settings ----
    FLAG("-O", NULL, "optimise for speed", .engines = ENGINES_ALL),
    FLAG("-Os", NULL, "optimise for size", .engines = ENGINES_ALL | ENGINE_FOR_SIZE),
    FLAG("--legalize-hlsl", NULL, "make an HLSL front end's output legal, or say why it cannot be",
         .engines = ENGINES_ALL | ENGINE_LEGALIZE | ENGINE_INTERPOLATION),
    FLAG("--legalize-interpolation", NULL, "only trace interpolation operands back to their inputs",
         .engines = ENGINE_INTERPOLATION, .also_dxil = true),
    FLAG("--strict-float", NULL, "keep floating-point results bit-exact", TURNS_ON(strict_float), .also_dxil = true),
    FLAG("--strip-debug", NULL, "remove names, source text and line information", TURNS_ON(strip_debug)),
    FLAG("--preserve-bindings", NULL, "keep unused descriptors", TURNS_ON(preserve_bindings)),
    FLAG("--preserve-interface", NULL, "keep unused inputs and outputs", TURNS_ON(preserve_interface)),
    FLAG("--preserve-spec-constants", NULL, "keep unused specialisation constants", TURNS_ON(preserve_spec_constants)),
    FLAG("--compact-ids", NULL, "number the ids from 1, without gaps", .set = set_compact_ids),
    FLAG("--max-id-bound", "N", "allow ids up to N, which is at least the default of 4194303",
         .accepts = is_id_bound, .set = set_max_id_bound),

    // ---- Passes of spirv-opt that an engine covers ----
    FLAG("--inline-entry-points-exhaustive", NULL, "inline all calls", .engines = ENGINE_INLINE),
    FLAG("--inline-entry-points-opaque", NULL, "inline all calls", .engines = ENGINE_INLINE),
    FLAG("--merge-return", NULL, "no effect: the inliner takes early returns as they are", NO_EFFECT),
    FLAG("--wrap-opkill", NULL, "no effect: the inliner wraps OpKill where it must", NO_EFFECT),
    FLAG("--scalar-replacement", "[N]", "split and promote local variables, of any size", .accepts = is_count,
         .engines = ENGINE_PROMOTE),
    FLAG("--ssa-rewrite", NULL, "split and promote local variables", .engines = ENGINE_PROMOTE),
    FLAG("--convert-local-access-chains", NULL, "split and promote local variables", .engines = ENGINE_PROMOTE),
    FLAG("--eliminate-local-multi-store", NULL, "split and promote local variables", .engines = ENGINE_PROMOTE),
    FLAG("--eliminate-local-single-block", NULL, "split and promote local variables", .engines = ENGINE_PROMOTE),
    FLAG("--eliminate-local-single-store", NULL, "split and promote local variables", .engines = ENGINE_PROMOTE),
    FLAG("--private-to-local", NULL, "promote private and local variables", .engines = ENGINE_PROMOTE),
    FLAG("--copy-propagate-arrays", NULL, "promote variables, then simplify", .engines = ENGINE_PROMOTE | FOLD),
    FLAG("--simplify-instructions", NULL, "simplify: fold, and reuse equal values", .engines = FOLD),
    FLAG("--ccp", NULL, "simplify", .engines = FOLD),
    FLAG("--combine-access-chains", NULL, "simplify", .engines = FOLD),
    FLAG("--eliminate-insert-extract", NULL, "simplify", .engines = FOLD),
    FLAG("--local-redundancy-elimination", NULL, "simplify", .engines = FOLD),
    FLAG("--redundancy-elimination", NULL, "simplify", .engines = FOLD),
    FLAG("--strength-reduction", NULL, "simplify", .engines = FOLD),
    FLAG("--eliminate-dead-branches", NULL, "simplify, then tidy the control flow", .engines = BRANCHES),
    FLAG("--cfg-cleanup", NULL, "tidy the control flow", .engines = ENGINE_TIDY),
    FLAG("--if-conversion", NULL, "tidy the control flow", .engines = ENGINE_TIDY),
    FLAG("--merge-blocks", NULL, "tidy the control flow", .engines = ENGINE_TIDY),
    FLAG("--loop-unroll", NULL, "fully unroll the loops that are marked Unroll",
         .engines = ENGINE_UNROLL | ENGINE_PROMOTE | FOLD),
    FLAG("--eliminate-dead-code-aggressive", NULL, "remove dead code and unused declarations", .engines = DEAD_CODE),
    FLAG("--eliminate-dead-inserts", NULL, "remove dead code and dead vector lanes", .engines = ENGINE_SWEEP),
    FLAG("--vector-dce", NULL, "remove dead code and dead vector lanes", .engines = ENGINE_SWEEP),
    FLAG("--eliminate-dead-const", NULL, "remove unused declarations", .engines = ENGINE_DROP_UNUSED),
    FLAG("--eliminate-dead-functions", NULL, "remove unused declarations", .engines = ENGINE_DROP_UNUSED),
    FLAG("--eliminate-dead-variables", NULL, "remove unused declarations", .engines = ENGINE_DROP_UNUSED),
    FLAG("--interpolate-fixup", NULL, "as --legalize-interpolation", .engines = ENGINE_INTERPOLATION, .also_dxil = true),
    FLAG("--unify-const", NULL, "always done: equal constants are merged on reading", NO_EFFECT),

    // ---- Legalisation and descriptors ----
    FLAG("--descriptor-scalar-replacement", NULL, "give each descriptor in an array or struct its own binding",
         .pass = split_all_descriptors),
    FLAG("--descriptor-array-scalar-replacement", NULL, "give each descriptor in an array its own binding",
         .pass = split_descriptor_arrays),
    FLAG("--descriptor-composite-scalar-replacement", NULL, "give each descriptor in a struct its own binding",
         .pass = split_descriptor_structs),
    FLAG("--replace-desc-array-access-using-var-index", NULL, "switch on each variable index into a descriptor array",
         .pass = switch_on_descriptor_indices),
    FLAG("--legalize-multidim-array", NULL, "make arrays of arrays of descriptors one-dimensional",
         .pass = flatten_descriptor_arrays),
    FLAG("--fix-storage-class", NULL, "give each pointer the storage class and layout of what it points into",
         TURNS_ON(fixes_storage), .pass = fix_storage_classes),
    FLAG("--fix-func-call-param", NULL, "pass a part of a variable by copying it in and out", .pass = fix_call_arguments),
    FLAG("--dedupe-interlock-invocation", NULL, "join the critical sections of an entry point into one",
         .pass = place_interlocks),

    // ---- Specialisation constants ----
    FLAG("--set-spec-const-default-value", "LIST", "set defaults from \"ID:VALUE ID:VALUE ...\", each ID once",
         .accepts = is_spec_value_list, .pass = set_spec_defaults),
    FLAG("--freeze-spec-const", NULL, "replace specialisation constants by their defaults",
         .pass = freeze_spec_constants),
    FLAG("--fold-spec-const-op-composite", NULL, "evaluate specialisation operations on constants",
         .pass = fold_spec_constants),

    // ---- Passes of their own ----
    FLAG("--strip-nonsemantic", NULL, "remove reflection decorations and the NonSemantic instruction sets",
         .pass = strip_nonsemantic),
    FLAG("--strip-reflect", NULL, "as --strip-nonsemantic", .pass = strip_nonsemantic),
    FLAG("--eliminate-dead-members", NULL, "remove unused struct members, also from uniform blocks",
         .pass = eliminate_dead_members),
    FLAG("--reduce-load-size", "[SHARE]", "load by member where less than SHARE (0.9) of an aggregate is used",
         .accepts = is_decimal, .pass = reduce_load_size),
    FLAG("--remove-dont-inline", NULL, "clear DontInline from every function", .pass = remove_dont_inline),
    FLAG("--modify-maximal-reconvergence", "add|remove", "set that execution mode on every entry point, or clear it",
         .accepts = is_add_or_remove, .pass = set_maximal_reconvergence),
    FLAG("--spread-volatile-semantics", NULL, "mark the built-ins that can change as Volatile", .pass = spread_volatile),
    FLAG("--upgrade-memory-model", NULL, "move from the GLSL450 memory model to Vulkan's", .pass = upgrade_memory_model),
    FLAG("--relax-float-ops", NULL, "mark 32-bit float operations RelaxedPrecision", .pass = relax_float_ops),
    FLAG("--convert-relaxed-to-half", NULL, "compute RelaxedPrecision operations in 16 bits",
         .pass = convert_relaxed_to_half),
    FLAG("--convert-to-sampled-image", "SET:BINDING...", "combine the image and the sampler at each of these bindings",
         .accepts = is_pair_list, .pass = combine_samplers),
    FLAG("--split-combined-image-sampler", NULL, "split each combined sampler into an image and a sampler",
         .pass = split_samplers),
    FLAG("--resolve-binding-conflicts", NULL, "raise bindings until each descriptor has its own",
         .pass = resolve_binding_conflicts),
    FLAG("--switch-descriptorset", "FROM:TO", "move the descriptors of one set to another", .accepts = is_pair,
         .pass = switch_descriptor_set),
    FLAG("--remove-unused-interface-variables", NULL, "list only the variables that each entry point uses",
         .pass = remove_unused_interface),
    FLAG("--eliminate-dead-input-components", "[any-stage]", "cut the unused end off a vertex shader's inputs",
         .accepts = is_any_stage, .pass = shorten_inputs),
    FLAG("--eliminate-dead-output-components", NULL, "cut the unused end off outputs", .pass = shorten_outputs),
    FLAG("--eliminate-dead-output-stores", "LOCATION...", "remove the stores to outputs at all other locations",
         .accepts = is_number_list, .pass = eliminate_dead_output_stores),
    FLAG("--interface-variable-scalar-replacement", NULL, "split array and matrix inputs and outputs",
         .pass = split_interface),
    FLAG("--trim-capabilities", NULL, "remove the capabilities and extensions that the result does not need",
         TURNS_ON(trim_capabilities)),
    FLAG("--fix-opextinst-opcodes", NULL, "always done: the writer picks the opcode for forward references", NO_EFFECT),
    FLAG("--canonicalize-ids", NULL, "number the ids by hash, so that modules compress well together",
         TURNS_ON(canonical_ids)),
    FLAG("--flatten-decorations", NULL, "always done: decoration groups are flattened on reading", NO_EFFECT),

    // ---- Accepted for scripts that were written for spirv-opt ----
    FLAG("--target-env", "ENV", "no effect: the output keeps the input's SPIR-V version", .accepts = is_target_env,
         .also_dxil = true),
    FLAG("--skip-validation", NULL, FOR_VALIDATOR, .also_dxil = true),
    FLAG("--before-hlsl-legalization", NULL, FOR_VALIDATOR, NO_EFFECT),
    FLAG("--relax-block-layout", NULL, FOR_VALIDATOR, NO_EFFECT),
    FLAG("--relax-logical-pointer", NULL, FOR_VALIDATOR, NO_EFFECT),
    FLAG("--relax-struct-store", NULL, FOR_VALIDATOR, NO_EFFECT),
    FLAG("--scalar-block-layout", NULL, FOR_VALIDATOR, NO_EFFECT),
    FLAG("--skip-block-layout", NULL, FOR_VALIDATOR, NO_EFFECT),
    FLAG("--workgroup-scalar-block-layout", NULL, FOR_VALIDATOR, NO_EFFECT),

    // ---- Refused ----
    REFUSED("--validate-after-all", NULL, "hone is not a validator; run spirv-val on the output"),
    REFUSED("--print-all", NULL, "hone's passes are fused; `hone dump` prints a module"),
    REFUSED("--time-report", NULL, "hone's passes are fused; --stats gives the time of a run"),
    REFUSED("--amd-ext-to-khr", NULL, "hone keeps AMD's extended instructions as they are"),
    REFUSED("--code-sink", NULL, "hone does not move code into branches"),
    REFUSED("--convert-to-untyped", NULL, "hone keeps pointers typed or untyped as they are"),
    REFUSED("--graphics-robust-access", NULL, "hone does not clamp indices; enable robustBufferAccess"),
    REFUSED("--remove-duplicates", NULL, "hone keeps equal structs and arrays apart; it merges other types on reading"),
    REFUSED("--replace-invalid-opcode", NULL, "hone does not invent values for what a stage cannot run"),
    REFUSED("--struct-packing", "NAME:RULE", "hone never changes a member's offset"),
    REFUSED("--workaround-1209", NULL, "hone has no workarounds for drivers"),
    REFUSED("--loop-fission", "N", NO_LOOP_TRANSFORMS),
    REFUSED("--loop-fusion", "N", NO_LOOP_TRANSFORMS),
    REFUSED("--loop-invariant-code-motion", NULL, NO_LOOP_TRANSFORMS),
    REFUSED("--loop-peeling", NULL, NO_LOOP_TRANSFORMS),
    REFUSED("--loop-peeling-threshold", "N", NO_LOOP_TRANSFORMS),
    REFUSED("--loop-unroll-partial", "N", NO_LOOP_TRANSFORMS),
    REFUSED("--loop-unswitch", NULL, NO_LOOP_TRANSFORMS),
};
// clang-format on

const Flag *flag_at(size_t index) { return index < COUNT_OF(flags) ? &flags[index] : NULL; }

const hone_flag *hone_flag_at(size_t index) { return index < COUNT_OF(flags) ? &flags[index].about : NULL; }
