#include "probe/cpu_kernels.h"

#include "base/text.h"

#include <stdint.h>

// Two units with a latency of four need eight chains. Twelve still fit in sixteen registers.
constexpr int CHAINS = 12;

// Unknown to the compiler, so that nothing is computed ahead.
static volatile int unknown_three = 3;

#define UNROLLED _Pragma("GCC unroll 12")

#define ARITHMETIC(name, target, width, Type, step)                                                \
    target static double name##_##width(CpuWork work) {                                            \
        typedef Type Vector __attribute__((vector_size(width)));                                   \
        Vector zero = {}, term = zero + (Type)unknown_three, factor = zero - (zero + 1) / term,    \
               chains[CHAINS];                                                                     \
        UNROLLED for (int i = 0; i < CHAINS; i++) chains[i] = term + (Type)i;                      \
        for (long left = work.iterations; left; left--) {                                          \
            UNROLLED for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * (step) + term;       \
        }                                                                                          \
        UNROLLED for (int i = 0; i < CHAINS; i++)((Vector *)work.out)[i] = chains[i] + factor;     \
        return 2.0 * CHAINS * (width) / sizeof(Type) * (double)work.iterations;                    \
    }

// The empty statement stops the compiler from merging the passes.
#define MEMORY(name, target, width, passes, expression)                                            \
    target static double name##_##width(CpuWork work) {                                            \
        typedef uint64_t Vector __attribute__((vector_size(width)));                               \
        Vector *in = (Vector *)work.in, *out = (Vector *)work.out, mixed = in[0];                  \
        for (long left = work.iterations; left; left--) {                                          \
            UNROLLED for (size_t i = 0; i < work.bytes / (width); i++)(expression);                \
            __asm__ volatile("" ::: "memory");                                                     \
        }                                                                                          \
        out[0] = mixed;                                                                            \
        return (passes) * (double)work.bytes * (double)work.iterations;                            \
    }

#define KERNELS(target, width)                                                                     \
    ARITHMETIC(peak_f64, target, width, double, factor)                                            \
    ARITHMETIC(peak_f32, target, width, float, factor)                                             \
    ARITHMETIC(peak_i32, target, width, uint32_t, chains[i])                                       \
    MEMORY(read, target, width, 1, mixed ^= in[i])                                                 \
    MEMORY(write, target, width, 1, out[i] = mixed + i)                                            \
    MEMORY(copy, target, width, 2, out[i] = in[i])                                                 \
    static CpuKernel *const KERNELS_##width[] = {peak_f64_##width, peak_f32_##width,               \
                                                 peak_i32_##width, read_##width,                   \
                                                 write_##width,    copy_##width};

static const char *const FIGURES[] = {"peak_f64",       "peak_f32",        "peak_i32",
                                      "bandwidth_read", "bandwidth_write", "bandwidth_copy"};

KERNELS(, 16)
#ifdef __x86_64__
KERNELS(__attribute__((target("avx2,fma"))), 32)
KERNELS(__attribute__((target("avx512f"))), 64)
#endif

static CpuKernel *const *choose_kernels(int *width) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return *width = 64, KERNELS_64;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return *width = 32, KERNELS_32;
#endif
    return *width = 16, KERNELS_16;
}

int cpu_vector_bytes() {
    int width;
    choose_kernels(&width);
    return width;
}

CpuKernel *cpu_kernel_for(const char *figure) {
    int width;
    for (size_t i = 0; i < COUNT_OF(FIGURES); i++)
        if (text_equal(figure, FIGURES[i]))
            return choose_kernels(&width)[i];
    return nullptr;
}
