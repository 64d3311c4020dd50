"""Small edits to one CUDA file, for comparing reused objects with plain nvcc's."""

HEADER = r"""#pragma once
typedef unsigned count_type;
struct Item { char tag; float weight; short small : 3; };
enum Mode { FAST = 1, EXACT = 2 };
constexpr int WIDTH = 4;
#define SCALE 2.5f
int pick(long value);
__device__ inline float blend(float a, float b) { return a * 0.25f + b; }
template <class T> struct Traits { static constexpr int step = 1; };
// header end
"""

# What the edits need of the part of cuda_runtime.h that the tests leave out.
RUNTIME = r"""#pragma GCC system_header
#include <assert.h>
extern "C" {
__host__ __device__ __device_builtin__ float sqrtf(float) noexcept;
__device__ __device_builtin__ float rsqrtf(float) noexcept;
__device__ __device_builtin__ float __int_as_float(int);
__device__ __device_builtin__ void __syncthreads();
__device__ __device_builtin__ int __iAtomicAdd(int *, int);
__device__ __device_builtin__ int __iAtomicMax(int *, int);
__device__ void __nvvm_bar_warp_sync(unsigned);
__host__ __device__ __cudart_builtin__ void __assert_fail(const char *, const char *, unsigned, const char *) noexcept;
}
__host__ __device__ __cudart_builtin__ void *operator new(size_t);
static inline __device__ int atomicAdd(int *p, int x) { return __iAtomicAdd(p, x); }
static inline __device__ int atomicMax(int *p, int x) { return __iAtomicMax(p, x); }
static inline __device__ void __syncwarp() { __nvvm_bar_warp_sync(~0u); }
static inline __device__ int __ldg(const int *p) { int x; asm("ld.global.nc.s32 %0, [%1];" : "=r"(x) : "l"(p)); return x; }
"""

SOURCE = r"""#include "runtime.h"
#include "a.h"
// before the data
__constant__ float table[3] = {1.0f, 0.0f, 3.0f};
__device__ int counter = 5;
__device__ unsigned long long bits = 0x7ff8000000000001ull;
__device__ const char message[] = "hello";
namespace inner { __device__ __noinline__ int twice(int x) { return 2 * x; } }
struct Shape { __device__ virtual int sides() { return 3; } };
template <int N> __device__ int sum(const int *p) {
    int total = 0;
#pragma unroll 2
    for (int i = 0; i < p[N]; i++) total += p[i];
    return total;
}
// before the kernel
__global__ void __launch_bounds__(128) work(float *out, const Item *items, int *data, double d) {
    __shared__ float tile[64];
    unsigned lane;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    tile[lane] = blend(items[lane].weight, table[lane % 3]) * SCALE + 0.0f;
    __syncthreads();
    out[lane] = tile[lane ^ 1] / out[1] + sqrtf(out[2]) + float(d * 0.1);
    data[0] = sum<WIDTH>(data) + inner::twice(items->small) + EXACT + Traits<float>::step;
    atomicAdd(&counter, message[lane & 3] + int(bits >> lane));
    switch (data[1]) { case 1: data[2] = 7; break; case 2: data[3] = 9; break; }
    // in the kernel
}
// after the kernel
int launch(float *out) { work<<<1, 32>>>(out, nullptr, nullptr, 1.0); return pick(1); }
// file end
"""

IN_KERNEL, AFTER_KERNEL, HEADER_END, FILE_END = "// in the kernel", "// after the kernel", "// header end", "// file end"

# (old text, new text) in the header or the source. Each changes plain nvcc's object or messages.
CHANGES = [
    # Constants and floating-point bit patterns
    ("WIDTH = 4", "WIDTH = 5"), ("SCALE 2.5f", "SCALE 2.5000002f"), ("EXACT = 2", "EXACT = 3"),
    ("0.25f", "0.25"), ("+ 0.0f;", "+ -0.0f;"), ("1.0f, 0.0f", "1.0f, -0.0f"), ("3.0f}", "1e-45f}"),
    ("3.0f}", "__builtin_huge_valf()}"), ("3.0f}", '__builtin_nanf("")}'), ("0001ull", "0002ull"),
    ("d * 0.1", "d * 0.10000000000000002"), ("d * 0.1", "d * 0.1f"), ("counter = 5", "counter = 6"),
    ('"hello"', '"hellp"'), ('"hello"', '"hel lo"'), ('"hello"', '"hel  lo"'), ('"hello"', 'R"(hel\n# 1 "x"\nlo)"'),
    ("case 2", "case 3"), ("lane ^ 1", "lane ^ 2"), ("step = 1", "step = 2"),
    (IN_KERNEL, "out[5] = __int_as_float(0x7fc00001);"), (IN_KERNEL, "out[5] = __int_as_float(0x7fc00002);"),
    # Attributes and qualifiers
    ("bounds__(128)", "bounds__(256)"), ("bounds__(128)", "bounds__(128, 4)"), ("__launch_bounds__(128)", ""),
    ("__launch_bounds__(128)", "__maxnreg__(32)"), ("__noinline__", "__forceinline__"),
    ("inline float blend", "__noinline__ float blend"), ("const Item *items", "const Item *__restrict__ items"),
    ("int *data, double", "int *__restrict__ data, double"), ("__shared__ float", "volatile __shared__ float"),
    ("__shared__ float", "__shared__ __align__(64) float"), ("__constant__ float", "__device__ float"),
    ("__device__ int counter", "__managed__ int counter"), ("__device__ int counter", "__device__ __align__(64) int counter"),
    ("__global__ void __launch", 'extern "C" __global__ void __launch'), ("unsigned lane", "int lane"),
    ("namespace inner {", "namespace inner { inline namespace v2 {} __device__ int more; "),
    ("    tile[lane] =", "__builtin_assume(lane < 2); tile[lane] ="), ("    tile[lane] =", "if (lane > 2) __builtin_unreachable(); tile[lane] ="),
    # Pragmas
    ("unroll 2", "unroll 4"), ("unroll 2", "unroll 1"), ("#pragma unroll 2", ""),
    ("struct Item {", "#pragma pack(1)\nstruct Item {"),
    ("// before the data", "#pragma GCC visibility push(hidden)"),
    (IN_KERNEL, "int never_used;"), ("struct Shape", '#pragma message("hello")\nstruct Shape'),
    # Inline assembly
    ("%%laneid", "%%warpid"), ("%%laneid;", "%%laneid; membar.gl;"), ("asm volatile(", 'asm volatile("membar.cta;"); asm('),
    (IN_KERNEL, 'asm volatile("pmevent 1;");'), (IN_KERNEL, 'asm volatile("pmevent 2;");'),
    (IN_KERNEL, 'asm volatile("nonsense;");'), (FILE_END, 'asm(".globl marker; marker: .byte 1");'),
    # Layout
    ("char tag;", "long tag;"), ("char tag; float weight;", "float weight; char tag;"), ("small : 3", "small : 4"),
    ("short small", "unsigned short small"), ("struct Item", "struct alignas(32) Item"), ("tile[64]", "tile[96]"),
    ("float weight", "double weight"), ("table[3]", "table[4]"), ("double d)", "float d)"),
    # Code
    ("sqrtf", "rsqrtf"), ("atomicAdd", "atomicMax"), ("__syncthreads()", "__syncwarp()"), ("2 * x", "3 * x"),
    ("total += p[i]", "total += __ldg(p + i)"), (IN_KERNEL, "Shape *s = new Shape; data[4] = s->sides();"),
    (HEADER_END, "template <> struct Traits<float> { static constexpr int step = 9; };"),
    (AFTER_KERNEL, "__global__ void second() {}"), (AFTER_KERNEL, "__device__ int unused_but_emitted;"),
    (IN_KERNEL, "#if __CUDA_ARCH__ >= 800\ndata[5] = 1;\n#endif"),
    # Code that depends on its line, and the same a line further down
    *[(IN_KERNEL, "\n" * lines + code) for lines in (0, 1)
      for code in ["data[6] = __LINE__;", "data[6] = __builtin_LINE();", "assert(data[6]);"]],
    *[(FILE_END, "int at(int line = __builtin_LINE()) { return line; }" + "\n" * lines + "int here = at();") for lines in (0, 1)],
    (IN_KERNEL, "data[6] = __PRETTY_FUNCTION__[lane];"),
    # Declarations that look harmless, and host code
    (HEADER_END, "int pick(int value);"), (HEADER_END, "int pick(int);\nvoid a_new_function();"),
    (HEADER_END, "const int seed = 3; int a_variable(seed * seed);"), (HEADER_END, "const int seed = 3; int a_variable(seed * 2);"),
    (HEADER_END, "void a_new_function(int same, int same);"), (HEADER_END, "void a_new_function(unknown_type x);"),
    (HEADER_END, "#ifdef __CUDA_ARCH__\nvoid a_new_function(int same, int same);\n#endif"),
    (HEADER_END, "const void a_new_function(void x);"), (HEADER_END, "static_assert(WIDTH == 5, \"\");"),
    ("int pick(long value);", 'extern "C" int pick(long value);'), ("int pick(long value);", "int pick(short value);"),
    ("int pick(long value);", "__attribute__((weak)) int pick(long value);"),
    (HEADER_END, "struct Fresh { int a; } an_instance;"), (HEADER_END, "struct Fresh { int same, same; };"),
    (HEADER_END, "extern const int fresh; const int fresh = 1;"),
    (HEADER_END, "struct Fresh {};\n#ifdef __CUDA_ARCH__\nstruct Fresh {};\n#endif"), (HEADER_END, "enum { FAST };"),
    ("FAST = 1, EXACT = 2", "FAST = 1, EXACT = 1 << 2"), (HEADER_END, "const char fresh = 300;"),
    ("<<<1, 32>>>", "<<<2, 32>>>"), ("pick(1)", "pick(2)"), (FILE_END, "int more_host_code() { return 1; }"),
]

# Each leaves the device code alone, so cicc must be skipped.
INERT = [
    (HEADER_END, "// Only a comment.\n\n"), (HEADER_END, "void a_new_function(count_type n, Item *item);"),
    ("#pragma once", "#pragma once\nextern \"C\" int a_new_function(const char *name);\n"),
    (HEADER_END, "#define UNUSED_MACRO 1"), (HEADER_END, "struct Unused { int a; };"),
    (HEADER_END, "constexpr int UNUSED = 3;"), (HEADER_END, "template <class T> __device__ T unused(T x) { return x; }"),
    (HEADER_END, "inline int unused() { return 1; }"), ("FAST = 1,", "FAST = 1, OTHER = 7,"),
    ("count_type;", "count_type; typedef struct { count_type sizes[4]; } Unused; enum Kind { ONE }; void take(Unused, Kind);"),
    ("// before the kernel", "\n\n"), ("// before the kernel", "inline int above_the_kernel() {\n    return 1;\n}"),
    ("__device__ inline float blend", "// A comment.\ninline int above() { return 1; }\n__device__ inline float blend"),
    ("    __syncthreads();", "    // A comment.\n    __syncthreads();\n" + "\n" * 20),
    (FILE_END, "int other_host_code() { return 2; }"),
]

FLAGS = [
    ["-use_fast_math"], ["-fmad=false"], ["-prec-div=false"], ["-prec-sqrt=false"], ["-ftz=true"], ["-maxrregcount=24"],
    ["-arch=sm_90"], ["-arch=sm_90a"], ["-O3"], ["-Xptxas=-O0"], ["-Xptxas=-dlcm=cg"], ["-restrict"], ["-rdc=true"],
    ["-lineinfo"], ["-std=c++20"], ["-default-stream=per-thread"], ["-Xcompiler=-fPIC"], ["-Xfatbin=-compress-all"],
    ["-Xcompiler=-funsigned-char"], ["-DSCALE=1"],
]
