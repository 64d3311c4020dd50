// The probe's figures beside cudaMemcpy, cuBLAS, the physical limits and a full sweep.
#include "scale.cuh"

#include <algorithm>
#include <cstdio>
#include <cublas_v2.h>
#include <forge_device.h>

// Random signs and mantissas, valid as f32 and as pairs of bf16.
static __global__ void fill(unsigned *words, size_t count) {
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
         i += size_t(gridDim.x) * blockDim.x)
        words[i] = (unsigned(i * i * 0x9e3779b97f4a7c15ULL >> 32) & 0x807f807fU) | 0x3f003f00U;
}

static double attribute(cudaDeviceAttr which) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, 0);
    return value;
}

static void show(const char *label, double ours, double theirs) {
    std::printf("%-44s %8.4g of %8.4g: %.3fx\n", label, ours, theirs, ours / theirs);
}

static double best_gemm(const float *in, float *out) {
    cublasHandle_t blas;
    cublasCreate(&blas);
    const float one = 1, zero = 0;
    double best = 0;
    for (int n : {4096, 8192, 12288})
        best = std::max(best, 2.0 * n * n * n / best_seconds([&] {
                                  cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, in,
                                               CUDA_R_16BF, n, in + n * n / 2, CUDA_R_16BF, n,
                                               &zero, out, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F,
                                               CUBLAS_GEMM_DEFAULT);
                              }));
    cublasDestroy(blas);
    return best;
}

template <int Width> static double best_of_sweep(const float *in, float *out, size_t count) {
    double best = 1e30;
    for (int threads = 64; threads <= 1024; threads *= 2)
        for (size_t blocks = FORGE_SM_COUNT; blocks * threads <= 2 * count / Width; blocks *= 2)
            best = std::min(best, best_seconds([&] {
                                scale<Width><<<unsigned(blocks), threads>>>(in, out, 2, count);
                            }));
    return best;
}

int main() {
    const size_t most = size_t(1) << 29, bytes = most * sizeof(float);
    float *in, *out;
    if (!forge_device_is_current() || cudaMalloc(&in, bytes) != cudaSuccess ||
        cudaMalloc(&out, bytes) != cudaSuccess)
        return std::puts("This needs the GPU that it was configured on."), 1;
    fill<<<1024, 256>>>(reinterpret_cast<unsigned *>(in), most);
    const double clock = attribute(cudaDevAttrClockRate) * 1e3;
    show("read, against the bus", FORGE_BANDWIDTH_READ,
         attribute(cudaDevAttrMemoryClockRate) * 2e3 * attribute(cudaDevAttrGlobalMemoryBusWidth) /
             8);
    show("copy, against cudaMemcpy", FORGE_BANDWIDTH_COPY,
         2.0 * bytes /
             best_seconds([&] { cudaMemcpyAsync(out, in, bytes, cudaMemcpyDeviceToDevice); }));
    show("f32, against multiprocessors x 256 x clock", FORGE_PEAK_F32,
         FORGE_SM_COUNT * 256 * clock);
    show("bf16 tensor, against Hopper's limit", FORGE_TENSOR_BF16, FORGE_SM_COUNT * 4096 * clock);
    for (size_t count : {most / 16, most / 4}) {
        const double baked = best_seconds([&] {
            scale<FORGE_VECTOR_WIDTH_F32>
                <<<forge_grid_size(count / FORGE_VECTOR_WIDTH_F32), FORGE_BLOCK_SIZE>>>(in, out, 2,
                                                                                        count);
        });
        std::printf("%zu floats\n", count);
        show("  seconds as baked, against a full sweep", baked,
             std::min({best_of_sweep<1>(in, out, count), best_of_sweep<2>(in, out, count),
                       best_of_sweep<4>(in, out, count)}));
    }
    show("bf16 tensor, against cuBLAS", FORGE_TENSOR_BF16, best_gemm(in, out));
    return cudaDeviceSynchronize() != cudaSuccess;
}
