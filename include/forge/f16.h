/* Half precision in host code, as compilation.f16_evaluation asks. For C and C++. */
#ifndef FORGE_F16_H
#define FORGE_F16_H

#define FORGE_F16_BY_HOST (-1)
#define FORGE_F16_PER_OPERATION 0
#define FORGE_F16_CHAIN 1
#define FORGE_F16_ACCUMULATORS 2

#if __has_include(<forge/f16_evaluation.h>)
#include <forge/f16_evaluation.h> /* written at configure time */
#elif !defined(FORGE_F16_EVALUATION)
#define FORGE_F16_EVALUATION FORGE_F16_BY_HOST
#endif

#ifndef __FLT16_MAX__
#error "This compiler has no _Float16 for this target. On x86-64 it takes GCC 12 or Clang 15."
#endif

#if FORGE_F16_EVALUATION > FORGE_F16_PER_OPERATION &&                                              \
    (defined(__AVX512FP16__) || defined(__ARM_FEATURE_FP16_SCALAR_ARITHMETIC))
#pragma message("f16_evaluation: this target computes in f16, so every operation is still rounded")
#endif

__extension__ typedef _Float16 forge_f16;

#if FORGE_F16_EVALUATION == FORGE_F16_ACCUMULATORS
typedef float forge_f16_accumulator;
#else
typedef forge_f16 forge_f16_accumulator;
#endif

#endif
