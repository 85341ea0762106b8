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
#define HONE_VERSION_MINOR 1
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

#ifdef __cplusplus
}
#endif

#endif
