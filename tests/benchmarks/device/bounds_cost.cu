// The cost of the check mode that this was built with, on a streaming kernel.
#include "scale.cuh"

#include <cstdio>
#include <forge/bounds.h>

// Each kernel's guard is on `count`, and the lengths are separate, so no check can be folded away.
#define KERNEL(name, AT)                                                                           \
    static __global__ void name(const float *in, float *out, int count, int in_length,             \
                                int out_length) {                                                  \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                                       \
        if (i < count)                                                                             \
            AT(out, i, out_length) = 2 * AT(in, i, in_length);                                     \
    }
#define PLAIN(array, index, length) (array)[index]

KERNEL(plain, PLAIN)
KERNEL(checked, FORGE_AT)
KERNEL(unchecked, FORGE_AT_UNCHECKED)

int main() {
    const int count = 1 << 28;
    float *in, *out;
    if (cudaMalloc(&in, count * sizeof(float)) != cudaSuccess ||
        cudaMalloc(&out, count * sizeof(float)) != cudaSuccess)
        return std::puts("This needs a GPU."), 1;
    cudaMemset(in, 0x3c, count * sizeof(float));
    const auto seconds = [&](auto kernel) {
        return best_seconds([&] { kernel<<<count / 256, 256>>>(in, out, count, count, count); });
    };
    const double base = seconds(plain);
    std::printf("mode %d: plain %.0f us, FORGE_AT %.3fx, FORGE_AT_UNCHECKED %.3fx\n",
                FORGE_CHECK_MODE, base * 1e6, seconds(checked) / base, seconds(unchecked) / base);
    return cudaDeviceSynchronize() != cudaSuccess;
}
