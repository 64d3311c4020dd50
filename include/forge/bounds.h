/* Indexing with bounds checks, for C, C++ and CUDA. Both macros give an lvalue, and evaluate each
 * argument at most once. compilation.check_mode decides what is checked:
 *
 *                        auto       enforce    validate
 *   FORGE_AT             stops      stops      reports and stops
 *   FORGE_AT_UNCHECKED   unchecked  stops      reports and stops
 *
 * A failed check traps the kernel, or aborts the host program. */
#ifndef FORGE_BOUNDS_H
#define FORGE_BOUNDS_H

#define FORGE_CHECK_AUTO 0
#define FORGE_CHECK_ENFORCE 1
#define FORGE_CHECK_VALIDATE 2

#if __has_include(<forge/check_mode.h>)
#include <forge/check_mode.h> /* written at configure time */
#elif !defined(FORGE_CHECK_MODE)
#define FORGE_CHECK_MODE FORGE_CHECK_AUTO
#endif

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__CUDACC__) || defined(__CUDA__)
#define FORGE_BOUNDS_FUNCTION static inline __host__ __device__
#else
#define FORGE_BOUNDS_FUNCTION static inline
#endif

#define FORGE_BOUNDS_REPORT "%s:%d: in %s: index %lld is out of bounds for length %lld\n"

/* A negative index becomes a huge one, and a negative length leaves no index valid. */
FORGE_BOUNDS_FUNCTION size_t forge_checked_index(size_t index, ptrdiff_t length,
                                                 const char *function, const char *file, int line) {
    if (__builtin_expect(length > 0 && index < (size_t)length, 1))
        return index;
#ifdef __CUDA_ARCH__
    if (file)
        printf(FORGE_BOUNDS_REPORT, file, line, function, (long long)index, (long long)length);
    __trap();
#else
    if (file)
        fprintf(stderr, FORGE_BOUNDS_REPORT, file, line, function, (long long)index,
                (long long)length);
    abort();
#endif
    __builtin_unreachable();
}

#if FORGE_CHECK_MODE == FORGE_CHECK_VALIDATE
#define FORGE_BOUNDS_PLACE __func__, __FILE__, __LINE__
#else
#define FORGE_BOUNDS_PLACE NULL, NULL, 0
#endif

#define FORGE_AT(array, index, length)                                                             \
    ((array)[forge_checked_index((size_t)(index), (ptrdiff_t)(length), FORGE_BOUNDS_PLACE)])

#if FORGE_CHECK_MODE == FORGE_CHECK_AUTO
#define FORGE_AT_UNCHECKED(array, index, length) ((array)[((void)sizeof(length), (index))])
#else
#define FORGE_AT_UNCHECKED FORGE_AT
#endif

#endif
