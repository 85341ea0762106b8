// Hints that only some compilers take.
#ifndef HONE_BASE_COMPILER_H
#define HONE_BASE_COMPILER_H

#ifdef __GNUC__
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(gnu_printf, format_index, first_index)))
#else
#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#endif
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define PREFETCH(address) __builtin_prefetch((const void *)(address)) // NOLINT(performance-no-int-to-ptr)
#define ASSUME(invariant) ((invariant) ? (void)0 : __builtin_unreachable())
#else
#define PRINTF_LIKE(format_index, first_index)
#define UNLIKELY(condition) (condition)
#define ALWAYS_INLINE inline
#define NEVER_INLINE
#define PREFETCH(address) ((void)0)
#define ASSUME(invariant) ((void)0)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
