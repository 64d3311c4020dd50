// The probe's kernels, compiled for the device in use. One that the architecture cannot run is
// left out, and reported as unsupported. No header is included, to keep that compile short.
typedef unsigned long long Count;

// `amount` is iterations for arithmetic, and bytes for memory.
#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(const char *in, char *out, Count amount, Count *operations)

// Each block reports its own work, so the total is that of the launch that really ran.
static __device__ void report(Count *operations, Count each_thread) {
    if (threadIdx.x == 0)
        atomicAdd(operations, each_thread * blockDim.x);
}

static __device__ unsigned scramble(unsigned x) {
    x = (x ^ (x >> 16)) * 0x45d9f3bU + 0x9e3779b9U;
    return (x ^ (x >> 15)) * 0x2c1b3c6dU;
}

// Random signs and mantissas around one half, packed in a word: zeros would draw less power and
// run faster than real data.
#define RANDOM_F16(seed) ((scramble(seed) & 0x83ff83ffU) | 0x38003800U)
#define RANDOM_BF16(seed) ((scramble(seed) & 0x807f807fU) | 0x3f003f00U)
#define RANDOM_F32(seed) ((scramble(seed) & 0x807fffffU) | 0x3f000000U)
#define RANDOM_FP8(seed) ((scramble(seed) & 0x87878787U) | 0x30303030U)

KERNEL(empty) {
}

// Arithmetic: enough independent chains to hide the latency, unrolled to hide the loop.

enum { CHAINS = 8, STEPS = 64 };

#define ARITHMETIC(name, Type, random, lanes, instruction, kind)                                   \
    KERNEL(name) {                                                                                 \
        Type chains[CHAINS], factor = random(threadIdx.x), term = random(~threadIdx.x);            \
        _Pragma("unroll") for (int i = 0; i < CHAINS; i++) chains[i] =                             \
            random(threadIdx.x * CHAINS + i);                                                      \
        _Pragma("unroll 1") for (unsigned left = (unsigned)amount; left; left--) {                 \
            _Pragma("unroll") for (int i = 0; i < CHAINS * STEPS; i++) asm volatile(               \
                instruction ";" : "+" kind(chains[i % CHAINS]) : kind(factor), kind(term));        \
        }                                                                                          \
        _Pragma("unroll") for (int i = 1; i < CHAINS; i++) chains[0] += chains[i];                 \
        ((Type *)out)[threadIdx.x] = chains[0];                                                    \
        report(operations, amount * CHAINS * STEPS * 2 * (lanes));                                 \
    }

#define RANDOM_REAL(seed) __uint_as_float(RANDOM_F32(seed))

ARITHMETIC(peak_f64, double, RANDOM_REAL, 1, "fma.rn.f64 %0, %0, %1, %2", "d")
ARITHMETIC(peak_f32, float, RANDOM_REAL, 1, "fma.rn.f32 %0, %0, %1, %2", "f")
// Squaring, because the assembler could fold a chain of integer multiplications by one factor.
ARITHMETIC(peak_i32, unsigned, scramble, 1, "mad.lo.u32 %0, %0, %0, %2", "r")
#if __CUDA_ARCH__ >= 530
ARITHMETIC(peak_f16, unsigned, RANDOM_F16, 2, "fma.rn.f16x2 %0, %0, %1, %2", "r")
#endif
#if __CUDA_ARCH__ >= 800
ARITHMETIC(peak_bf16, unsigned, RANDOM_BF16, 2, "fma.rn.bf16x2 %0, %0, %1, %2", "r")
#endif

// Tensor cores.

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define TEN(d) d "0," d "1," d "2," d "3," d "4," d "5," d "6," d "7," d "8," d "9,"
#define ACCUMULATORS                                                                               \
    "{" TEN("d") TEN("d1") TEN("d2") TEN("d3") TEN("d4") TEN("d5") TEN("d6") TEN("d7") TEN("d8")   \
        TEN("d9") TEN("d10") TEN("d11") "d120,d121,d122,d123,d124,d125,d126,d127}"
#define WGMMA(shape, keeps_sum, scales)                                                            \
    "wgmma.mma_async.sync.aligned." shape " " ACCUMULATORS ", %1, %2, " keeps_sum scales ";\n"

// A 64-row and a 256-row tile of 32 bytes a row, in shared memory without swizzling.
enum { A_WORDS = 64 * 8, TILE_WORDS = A_WORDS + 256 * 8, WARPGROUP = 128 };

static __device__ Count describe_tile(const unsigned *tile) {
    const Count next_core_matrix = 128, next_eight_rows = 256;
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | next_core_matrix >> 4 << 16 |
           next_eight_rows >> 4 << 32;
}

#define WARPGROUP_TENSOR(name, random, depth, types, scales)                                       \
    KERNEL(name) {                                                                                 \
        __shared__ __align__(128) unsigned tiles[TILE_WORDS];                                      \
        for (unsigned i = threadIdx.x; i < TILE_WORDS; i += blockDim.x)                            \
            tiles[i] = random(i);                                                                  \
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");                               \
        __syncthreads();                                                                           \
        unsigned result;                                                                           \
        asm volatile("{ .reg .b32 d<128>, left; .reg .pred more;\n"                                \
                     "mov.b32 left, %3;\n"                                                         \
                     "wgmma.fence.sync.aligned;\n" WGMMA(                                          \
                         "m64n256k" #depth "." types, "0",                                         \
                         scales) "again: wgmma.fence.sync.aligned;\n" WGMMA("m64n256k" #depth      \
                                                                            "." types,             \
                                                                            "1", scales)           \
                         WGMMA("m64n256k" #depth "." types, "1",                                   \
                               scales) "wgmma.commit_group.sync.aligned;\n"                        \
                                       "wgmma.wait_group.sync.aligned 1;\n"                        \
                                       "sub.u32 left, left, 1; setp.ne.u32 more, left, 0; @more "  \
                                       "bra.uni again;\n"                                          \
                                       "wgmma.wait_group.sync.aligned 0;\n"                        \
                                       "mov.b32 %0, d0; }"                                         \
                     : "=r"(result)                                                                \
                     : "l"(describe_tile(tiles)), "l"(describe_tile(tiles + A_WORDS)),             \
                       "r"((unsigned)amount)                                                       \
                     : "memory");                                                                  \
        ((unsigned *)out)[threadIdx.x] = result;                                                   \
        report(operations, (2 * amount + 1) * (2 * 64 * 256 * (depth) / WARPGROUP));               \
    }

WARPGROUP_TENSOR(tensor_f16, RANDOM_F16, 16, "f32.f16.f16", ", 1, 1, 0, 0")
WARPGROUP_TENSOR(tensor_bf16, RANDOM_BF16, 16, "f32.bf16.bf16", ", 1, 1, 0, 0")
WARPGROUP_TENSOR(tensor_tf32, RANDOM_F32, 8, "f32.tf32.tf32", ", 1, 1")
WARPGROUP_TENSOR(tensor_int8, scramble, 32, "s32.s8.s8", "")
WARPGROUP_TENSOR(tensor_fp8, RANDOM_FP8, 32, "f32.e4m3.e4m3", ", 1, 1")
#else
enum { WARP = 32, FRAGMENTS = 8 };

// `operands` picks from four accumulators (%0 to %3) and six input words (%4 to %9).
#define WARP_TENSOR(name, random, products, instruction, operands)                                 \
    KERNEL(name) {                                                                                 \
        unsigned sums[FRAGMENTS][4] = {}, words[6];                                                \
        _Pragma("unroll") for (int i = 0; i < 6; i++) words[i] = random(threadIdx.x * 6 + i);      \
        _Pragma("unroll") for (int i = 0; i < FRAGMENTS; i++) sums[i][0] = RANDOM_F32(i);          \
        for (unsigned left = (unsigned)amount; left; left--) {                                     \
            _Pragma("unroll") for (int i = 0; i < FRAGMENTS; i++) asm volatile(                    \
                "mma.sync.aligned." instruction " " operands ";" : "+r"(sums[i][0]),               \
                "+r"(sums[i][1]), "+r"(sums[i][2]), "+r"(sums[i][3]) : "r"(words[0]),              \
                "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(words[4]), "r"(words[5]));        \
        }                                                                                          \
        _Pragma("unroll") for (int i = 1; i < FRAGMENTS; i++) sums[0][0] ^= sums[i][0];            \
        ((unsigned *)out)[threadIdx.x] = sums[0][0];                                               \
        report(operations, amount * FRAGMENTS * (2 * (products) / WARP));                          \
    }

#define WIDE "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3}"

#if __CUDA_ARCH__ >= 800
WARP_TENSOR(tensor_f16, RANDOM_F16, 16 * 8 * 16, "m16n8k16.row.col.f32.f16.f16.f32", WIDE)
WARP_TENSOR(tensor_bf16, RANDOM_BF16, 16 * 8 * 16, "m16n8k16.row.col.f32.bf16.bf16.f32", WIDE)
WARP_TENSOR(tensor_tf32, RANDOM_F32, 16 * 8 * 8, "m16n8k8.row.col.f32.tf32.tf32.f32", WIDE)
WARP_TENSOR(tensor_int8, scramble, 16 * 8 * 32, "m16n8k32.row.col.s32.s8.s8.s32", WIDE)
#elif __CUDA_ARCH__ >= 750
WARP_TENSOR(tensor_f16, RANDOM_F16, 16 * 8 * 8, "m16n8k8.row.col.f32.f16.f16.f32",
            "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3}")
WARP_TENSOR(tensor_int8, scramble, 8 * 8 * 16, "m8n8k16.row.col.s32.s8.s8.s32",
            "{%0,%1}, {%4}, {%8}, {%0,%1}")
#elif __CUDA_ARCH__ >= 700
// A warp does four of these products at once.
WARP_TENSOR(tensor_f16, RANDOM_F16, 4 * 8 * 8 * 4, "m8n8k4.row.col.f16.f16.f16.f16",
            "{%0,%1,%2,%3}, {%4,%5}, {%8,%9}, {%0,%1,%2,%3}")
#endif
#if __CUDA_ARCH__ >= 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
WARP_TENSOR(tensor_fp8, RANDOM_FP8, 16 * 8 * 32, "m16n8k32.row.col.f32.e4m3.e4m3.f32", WIDE)
#endif
#endif

// Memory: each launch passes once over buffers far larger than the caches.

#define FOR_EACH_ITEM(i, Vector)                                                                   \
    for (Count i = (Count)blockIdx.x * blockDim.x + threadIdx.x; i < amount / sizeof(Vector);      \
         i += (Count)gridDim.x * blockDim.x)

KERNEL(bandwidth_read_16) {
    unsigned mixed = 0;
#pragma unroll 4
    FOR_EACH_ITEM(i, uint4) {
        uint4 item = __ldg((const uint4 *)in + i);
        mixed ^= item.x ^ item.y ^ item.z ^ item.w;
    }
    // Almost never true, but the compiler has to load everything to know.
    if (mixed == 0x13579bdfU)
        *(unsigned *)out = mixed;
}

KERNEL(bandwidth_write_16) {
    FOR_EACH_ITEM(i, uint4) {
        unsigned word = scramble((unsigned)i);
        ((uint4 *)out)[i] = make_uint4(word, word * 3, word * 5, word * 7);
    }
}

// The shape of an ordinary streaming kernel, since the launch parameters are chosen on it.
#define COPY(name, Vector)                                                                         \
    KERNEL(name) {                                                                                 \
        FOR_EACH_ITEM(i, Vector)((Vector *)out)[i] = __ldg((const Vector *)in + i);                \
    }

COPY(bandwidth_copy_4, unsigned)
COPY(bandwidth_copy_8, uint2)
COPY(bandwidth_copy_16, uint4)
