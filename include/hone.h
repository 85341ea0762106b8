/* hone: optimise, legalise and analyse compiled shaders.
 *
 * The library has no global state, and never prints, exits or aborts. A context serves one thread at a time; separate
 * contexts run on separate threads. Whatever a call returns through a context belongs to that context, and lasts until
 * the next call that does work on it.
 */
#ifndef HONE_H
#define HONE_H

#include <stddef.h>
#include <stdint.h>

#define HONE_VERSION_MAJOR 0
#define HONE_VERSION_MINOR 2
#define HONE_VERSION_PATCH 0

#if defined(_WIN32) && defined(HONE_BUILDING_SHARED)
#define HONE_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define HONE_API __attribute__((visibility("default")))
#else
#define HONE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts ---- */

typedef enum hone_status {
    HONE_OK = 0,
    HONE_ERROR_INVALID,     /* the input is not a well-formed module */
    HONE_ERROR_UNSUPPORTED, /* the input or the request is one that hone does not handle */
    HONE_ERROR_ILLEGAL,     /* the shader has no legal form */
    HONE_ERROR_LIMIT,       /* the work would pass one of hone_limits */
    HONE_ERROR_MEMORY,      /* the allocator returned NULL */
    HONE_ERROR_ARGUMENT,    /* a flag or an argument is wrong */
    HONE_ERROR_INTERNAL     /* a fault in hone: please report it */
} hone_status;

/* `allocate` returns memory aligned as malloc's is, or NULL. `release` gets the size that was asked for. */
typedef struct hone_allocator {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} hone_allocator;

/* Work past one of these is refused with HONE_ERROR_LIMIT. docs/limits.md gives the defaults. */
typedef struct hone_limits {
    size_t input_bytes;    /* size of one module */
    size_t memory_bytes;   /* what one context may hold */
    uint32_t id_bound;     /* of a SPIR-V module, read or written */
    uint32_t nesting;      /* depth of structured control flow */
    uint32_t instructions; /* how many inlining and unrolling may create */
} hone_limits;

typedef struct hone_bytes {
    const void *data; /* aligned for uint32_t */
    size_t size;      /* in bytes */
} hone_bytes;

typedef struct hone_context hone_context;

/* Returns the library's version, as "MAJOR.MINOR.PATCH". */
HONE_API const char *hone_version(void);

/* Creates a context that takes its memory from `allocator`, which is copied; NULL means malloc. Returns NULL when
 * there is no memory. Reuse a context: it keeps its memory between calls, and stays usable after any error. */
HONE_API hone_context *hone_context_create(const hone_allocator *allocator);

/* Frees a context and all that it returned. NULL is allowed. */
HONE_API void hone_context_destroy(hone_context *context);

/* Returns the context's limits, which the caller may change between calls. */
HONE_API hone_limits *hone_context_limits(hone_context *context);

/* Says why the last call on `context` failed; it is empty after a success. A message about a source line starts with
 * "FILE:LINE:COLUMN: error: ". */
HONE_API const char *hone_context_message(const hone_context *context);

/* ---- Optimising and legalising ---- */

typedef struct hone_options hone_options;

/* Creates an empty set of options, under which a module is copied with its meaning unchanged. `allocator` is as for a
 * context. Returns NULL when there is no memory. Once built, options may be shared between threads. */
HONE_API hone_options *hone_options_create(const hone_allocator *allocator);

/* Creates options that are equal to `options`, and use the same allocator. Returns NULL when there is no memory. */
HONE_API hone_options *hone_options_copy(const hone_options *options);

/* Frees options. NULL is allowed. */
HONE_API void hone_options_destroy(hone_options *options);

/* Adds one flag as `hone opt` spells it, such as "-O", "--legalize-hlsl" or "--target-env=vulkan1.3". Passes run in
 * the order in which they were added. After an error the options are as they were. */
HONE_API hone_status hone_options_add(hone_options *options, const char *flag);

/* Says why the last hone_options_add failed. */
HONE_API const char *hone_options_message(const hone_options *options);

typedef struct hone_flag {
    const char *name;    /* with its dashes */
    const char *value;   /* what follows '=': NULL for nothing, "N" if it is required, "[N]" if it is optional */
    const char *summary; /* what the flag does, or why it is refused */
    int refused;         /* a flag of spirv-opt for which hone_options_add returns HONE_ERROR_UNSUPPORTED */
} hone_flag;

/* Lists the flags that hone_options_add knows, from index 0 on. Returns NULL past the last. */
HONE_API const hone_flag *hone_flag_at(size_t index);

/* Reads the module in `input`, of any alignment and byte order, applies `options` and points `output` at the result.
 * SPIR-V comes out in the host's byte order. `input` must not be an earlier output of the same context. After an
 * error `output` is empty. */
HONE_API hone_status hone_optimize(hone_context *context, const void *input, size_t size, const hone_options *options,
                                   hone_bytes *output);

/* Prints the module in `input` as hone's IR, for people. The text ends with a NUL that `text->size` does not count. */
HONE_API hone_status hone_dump(hone_context *context, const void *input, size_t size, hone_bytes *text);

/* ---- Which outputs depend on the view index and on which inputs ---- */

typedef enum hone_policy {
    HONE_POLICY_SOUND, /* every real dependence, and all that DXC reports */
    HONE_POLICY_DXC    /* what DXC stores, bit for bit. DXC stores nothing for SPIR-V, which gets the sound answer. */
} hone_policy;

typedef enum hone_stage {
    HONE_STAGE_VERTEX,
    HONE_STAGE_HULL,   /* tessellation control */
    HONE_STAGE_DOMAIN, /* tessellation evaluation */
    HONE_STAGE_GEOMETRY,
    HONE_STAGE_PIXEL,
    HONE_STAGE_MESH,
    HONE_STAGE_OTHER
} hone_stage;

#define HONE_NONE UINT32_MAX               /* in place of an index */
#define HONE_VIEW_INDEX (UINT32_MAX - 1)   /* in place of an input */
#define HONE_SIDE_EFFECTS (UINT32_MAX - 1) /* in place of an output: memory writes, discards, emitted vertices */

/* A signature element of DXIL; an interface variable of SPIR-V, or a member of a block. */
typedef struct hone_element {
    const char *name;
    int is_output;
    int per_patch;         /* a patch constant, or a mesh shader's per-primitive output */
    uint32_t stream;       /* of a geometry shader's output */
    uint32_t dynamic_mask; /* bit i is set if component i is reached through an index that is not constant */
} hone_element;

/* One scalar of an element. It stands for that scalar of every vertex or primitive. */
typedef struct hone_scalar {
    const char *name;   /* such as "TEXCOORD1.y" or "lights[2].colour.x" */
    uint32_t element;   /* index in hone_entry_point.elements */
    uint32_t component; /* in its vector or row */
    uint32_t packed;    /* 4 x row + column, or 4 x location + component; HONE_NONE if it has no such place */
} hone_scalar;

typedef struct hone_entry_point {
    const char *name;
    const char *stage_name; /* in the format's own terms, such as "pixel" or "fragment" */
    hone_stage stage;
    int uses_view; /* DXIL's ViewID flag is set, or SPIR-V's ViewIndex is in the interface */
    const hone_element *elements;
    const hone_scalar *inputs, *outputs;
    uint32_t element_count, input_count, output_count;
    const uint32_t *bits; /* read it through hone_depends */
} hone_entry_point;

typedef struct hone_deps {
    const hone_entry_point *entry_points;
    uint32_t entry_point_count;
} hone_deps;

/* Analyses every entry point of the SPIR-V or DXIL module in `input`, and points `deps` at the result. With `explain`
 * it reads source lines too, and keeps what hone_deps_why needs. After an error `deps` is NULL. */
HONE_API hone_status hone_deps_compute(hone_context *context, const void *input, size_t size, hone_policy policy,
                                       int explain, const hone_deps **deps);

/* Returns 1 if an output, or HONE_SIDE_EFFECTS, depends on an input, or on HONE_VIEW_INDEX; otherwise 0. */
HONE_API int hone_depends(const hone_entry_point *entry_point, uint32_t output, uint32_t input);

/* An instruction, for people. */
typedef struct hone_place {
    const char *operation; /* such as "Sample" or "OpFMul" */
    const char *function;  /* its name, or "%ID" */
    uint32_t id, block;    /* as hone_dump prints them; `id` is 0 for an instruction without a result */
    const char *file;      /* NULL without line information */
    uint32_t line, column; /* from 1; 0 if unknown */
    const char *source;    /* the text of that line, or NULL unless the module embeds it */
} hone_place;

typedef enum hone_step_kind {
    HONE_STEP_VALUE,   /* the instruction computes a value from the step before */
    HONE_STEP_CHOICE,  /* it picks one of several values */
    HONE_STEP_BRANCH,  /* it decides which code runs */
    HONE_STEP_WRITE,   /* it writes memory or an output */
    HONE_STEP_READ,    /* it reads memory or an input */
    HONE_STEP_DISCARD, /* it discards the pixel */
    HONE_STEP_EMIT     /* it emits a vertex */
} hone_step_kind;

typedef struct hone_step {
    hone_step_kind kind;
    hone_place place;
} hone_step;

/* From a cause to its effect. A plain copy is no step. */
typedef struct hone_chain {
    const hone_step *steps;
    uint32_t step_count;
    int has_gap;  /* it was long, and steps after the first are left out; only in a finding */
    int only_dxc; /* it follows DXC's rules, and the sound analysis found no real chain */
} hone_chain;

/* Finds a shortest chain from an input, or HONE_VIEW_INDEX, to an output that depends on it. `deps` must be the
 * context's last result, computed with `explain` from bytes that are still there. This call leaves it and earlier
 * chains valid, unless it runs out of memory. */
HONE_API hone_status hone_deps_why(hone_context *context, const hone_deps *deps, uint32_t entry_point, uint32_t output,
                                   uint32_t input, hone_chain *chain);

/* ---- DXC's ViewID state ---- */

enum {
    HONE_VIEW_SCALARS = 128,
    HONE_VIEW_STATE_WORDS = 1 + 4 * (1 + 4 + 4 * HONE_VIEW_SCALARS) /* the most that a serialised state has */
};

/* Scalars go by their packed index. In a mask, scalar i is bit i % 32 of word i / 32. */
typedef struct hone_view_table {
    uint32_t input_count, output_count;
    uint32_t view[4];                       /* the outputs that depend on the view index */
    uint32_t reached[HONE_VIEW_SCALARS][4]; /* for each input, the outputs that depend on it */
} hone_view_table;

/* A geometry shader has a table for each of four streams. A hull or mesh shader's second table has its per-patch or
 * per-primitive outputs; a domain shader's has its per-patch inputs, and no view mask. */
typedef struct hone_view_state {
    hone_stage stage;
    int uses_view;
    uint32_t table_count;
    hone_view_table tables[4];
} hone_view_state;

/* Puts an entry point's answer in DXC's terms. Returns HONE_ERROR_UNSUPPORTED if it uses a location past 31. */
HONE_API hone_status hone_view_state_of(const hone_entry_point *entry_point, hone_view_state *state);

/* Writes a state as dx.viewIdState holds it, and returns the number of words: 0 if all would be zero. */
HONE_API size_t hone_view_state_serialize(const hone_view_state *state, uint32_t words[HONE_VIEW_STATE_WORDS]);

/* The reverse; the words do not say what `stage` and `uses_view` were. Returns HONE_ERROR_INVALID if they do not fit.
 */
HONE_API hone_status hone_view_state_deserialize(const uint32_t *words, size_t count, hone_stage stage, int uses_view,
                                                 hone_view_state *state);

typedef struct hone_state_check {
    int applies;                    /* only a DXIL graphics shader stores a state, from validator 1.1 on */
    hone_policy policy;             /* the one that it was compared with */
    const char *const *differences; /* a sentence for each; none if the stored state is right */
    uint32_t difference_count;
} hone_state_check;

/* Recomputes a module's ViewID state and dynamic-index masks, and compares them with those in its metadata and its PSV0
 * part. If `policy` is NULL, the nearer of the two is used. */
HONE_API hone_status hone_deps_check(hone_context *context, const void *input, size_t size, const hone_policy *policy,
                                     hone_state_check *check);

/* Points `output` at a copy of a DXIL graphics shader whose stored state and masks are the recomputed ones. `input`
 * must not be an earlier output of the same context. After an error `output` is empty. */
HONE_API hone_status hone_deps_update(hone_context *context, const void *input, size_t size, hone_policy policy,
                                      hone_bytes *output);

/* ---- Gradients that need the whole quad ---- */

typedef enum hone_check {
    HONE_CHECK_WAVE_GRADIENT = 1,     /* a gradient's operand, or whether it runs, depends on a wave operation */
    HONE_CHECK_DIVERGENT_GRADIENT = 2 /* a gradient is under control flow that can differ within a quad */
} hone_check;

typedef struct hone_finding {
    hone_check check;
    hone_place gradient;
    const char *operand; /* "coordinate" or "argument" if that is what depends; NULL if it is whether it runs */
    const char *input;   /* the input that the chain starts from; NULL if its first step is the cause */
    hone_chain chain;
} hone_finding;

typedef struct hone_findings {
    const hone_finding *items; /* by file, line and column; copies of one gradient are one finding */
    uint32_t count;
} hone_findings;

/* Runs `checks`, a sum of hone_check values, on the entry points and exported functions of a SPIR-V or DXIL module. */
HONE_API hone_status hone_lint(hone_context *context, const void *input, size_t size, unsigned checks,
                               hone_findings *findings);

enum {
    HONE_WAVE_VALUE = 1,  /* its result depends on a wave operation, or it is one */
    HONE_WAVE_CONTROL = 2 /* whether or how often it runs does */
};

typedef struct hone_wave_map {
    const uint8_t *flags; /* by id, as hone_dump prints them; an instruction without a result has its block's */
    uint32_t id_bound;
} hone_wave_map;

/* Finds the wave sensitivity of every instruction and block, at any of its function's call sites. */
HONE_API hone_status hone_wave_sensitivity(hone_context *context, const void *input, size_t size, hone_wave_map *map);

/* ---- Control flow ---- */

typedef struct hone_ids {
    const uint32_t *items;
    uint32_t count;
} hone_ids;

typedef enum hone_header { HONE_HEADER_NONE, HONE_HEADER_SELECTION, HONE_HEADER_SWITCH, HONE_HEADER_LOOP } hone_header;

/* Blocks are named by their ids, and 0 is none. */
typedef struct hone_block {
    uint32_t id;
    uint32_t line; /* of its first instruction that has one, or 0 */
    int reachable;
    int wave_sensitive; /* whether or how often it runs depends on a wave operation */
    hone_ids successors;
    hone_ids controllers;               /* the blocks whose branch it is control dependent on */
    uint32_t dominator, post_dominator; /* the immediate ones */

    /* The rest is 0 without structured control flow. A header is not inside its own construct. */
    hone_header heads;
    uint32_t construct, loop, switch_header; /* headers of the innermost ones around it; a loop hides outer switches */
    uint32_t merge, loop_merge, loop_continue, switch_merge; /* their merge and continue blocks */
    uint32_t depth, loop_depth;                              /* how many constructs, and loops, are around it */
    int is_merge, is_continue;
    int in_own_continue, in_continue; /* it is in the continue construct of `loop`; of any loop around it */
} hone_block;

typedef struct hone_function {
    uint32_t id;
    const char *name; /* or NULL */
    int called_from_continue;
    const hone_block *blocks; /* each construct is a run that starts with its header */
    uint32_t block_count;
} hone_function;

typedef struct hone_cfg {
    int structured;
    const hone_function *functions; /* those with a body */
    uint32_t function_count;
} hone_cfg;

/* Describes the control flow of a SPIR-V or DXIL module. */
HONE_API hone_status hone_cfg_compute(hone_context *context, const void *input, size_t size, hone_cfg *cfg);

/* ---- Specialising at load time ---- */

typedef struct hone_prepared hone_prepared;

/* These two are laid out as VkSpecializationMapEntry and VkSpecializationInfo are. */
typedef struct hone_spec_entry {
    uint32_t id;
    uint32_t offset; /* of the value in `data` */
    size_t size;     /* that of the constant's type; 4 for a boolean */
} hone_spec_entry;

typedef struct hone_spec_info {
    uint32_t entry_count;
    const hone_spec_entry *entries;
    size_t data_size;
    const void *data;
} hone_spec_info;

/* Applies `options`, and "-O" if they lack it, to the SPIR-V module in `input`, and keeps the result for
 * hone_specialize. `*prepared` uses the context's allocator, but needs neither the context, `input` nor `options`
 * afterwards. It never changes, so any number of threads may use it at once. After an error it is NULL. */
HONE_API hone_status hone_prepare(hone_context *context, const void *input, size_t size, const hone_options *options,
                                  hone_prepared **prepared);

/* Points `output` at the optimised module in which each specialisation constant is fixed: at its value in `values`, or
 * else at its default. `values` may be NULL. As in Vulkan, an entry whose id the module lacks has no effect. An entry
 * of the wrong size or outside `data`, or a value that would make the module invalid, gives HONE_ERROR_ARGUMENT. */
HONE_API hone_status hone_specialize(hone_context *context, const hone_prepared *prepared, const hone_spec_info *values,
                                     hone_bytes *output);

/* Frees a prepared module. NULL is allowed. */
HONE_API void hone_prepared_destroy(hone_prepared *prepared);

/* ---- Linking the stages of a pipeline ---- */

enum { HONE_LINK_PACK = 1 }; /* also move the varyings into as few locations as their types and interpolation allow */

/* What a stage writes besides built-ins. A 64-bit number counts as two components. */
typedef struct hone_varyings {
    uint32_t components, locations;
} hone_varyings;

typedef struct hone_linked_stage {
    hone_bytes module;
    const char *stage;           /* "vertex", "fragment" and so on */
    hone_varyings before, after; /* zero for a stage that feeds no other */
} hone_linked_stage;

/* A vertex attribute or a descriptor that some stage declared, and that no linked stage uses. */
typedef struct hone_unused {
    const char *name; /* may be empty */
    int is_attribute;
    uint32_t location;     /* of an attribute */
    uint32_t set, binding; /* of a descriptor */
    int by_linking;        /* it is still used when each stage is optimised alone */
} hone_unused;

typedef struct hone_link_result {
    const hone_linked_stage *stages; /* one for each module, in the caller's order */
    const hone_unused *unused;       /* attributes by location, then descriptors by set and binding */
    size_t unused_count;
    size_t failed; /* after an error, the index of the module that the message is about */
} hone_link_result;

/* Optimises the stages of one graphics pipeline together. `modules` are `count` SPIR-V modules with one entry point
 * each, in any order. Each gets `options`, and "-O" if they lack it. Then constant and duplicate varyings are carried
 * forwards, and those that no later stage needs go, with their code. `flags` is 0 or HONE_LINK_PACK. The results work
 * only with each other. Stages that do not match give HONE_ERROR_INVALID. */
HONE_API hone_status hone_link(hone_context *context, const hone_bytes *modules, size_t count,
                               const hone_options *options, uint32_t flags, hone_link_result *result);

/* For linking by hand: points `locations` at a uint32_t for each input location that the SPIR-V stage in `input` reads,
 * in rising order. "--eliminate-dead-output-stores" takes that list for the stage before it. */
HONE_API hone_status hone_live_inputs(hone_context *context, const void *input, size_t size, hone_bytes *locations);

#ifdef __cplusplus
}
#endif

#endif
