// A streaming kernel, launched with the values measured at configure time.
#include "scale.cuh"

#include <cstdio>
#include <forge/roofline.h>
#include <forge_device.h>
#include <vector>

int main() {
    const size_t count = size_t(1) << 27, bytes = count * sizeof(float);
    float *in, *out;
    if (cudaMalloc(&in, bytes) != cudaSuccess || cudaMalloc(&out, bytes) != cudaSuccess) {
        std::puts("Built, but there is no GPU with room to run on.");
        return 0;
    }
    int blocks = forge_grid_size(count / FORGE_VECTOR_WIDTH_F32), threads = FORGE_BLOCK_SIZE;
    if (!forge_device_is_current()) {
        std::printf("This is not the device that was measured (%s), so defaults are used.\n",
                    FORGE_DEVICE_NAME);
        threads = 256;
        blocks = int(count / FORGE_VECTOR_WIDTH_F32 / threads);
    }

    std::vector<float> host(count);
    for (size_t i = 0; i < count; i++)
        host[i] = float(i % 1000);
    cudaMemcpy(in, host.data(), bytes, cudaMemcpyHostToDevice);
    const double seconds = best_seconds(
        [&] { scale<FORGE_VECTOR_WIDTH_F32><<<blocks, threads>>>(in, out, 2, count); });
    bool is_right = cudaMemcpy(host.data(), out, bytes, cudaMemcpyDeviceToHost) == cudaSuccess;
    for (size_t i = 0; i < count; i++)
        is_right &= host[i] == float(2 * (i % 1000));

    const ForgeRoofline roof = {FORGE_PEAK_F32, FORGE_BANDWIDTH, FORGE_LAUNCH_OVERHEAD, 1, 1};
    const double least = forge_roofline_seconds(roof, double(count), 2.0 * bytes);
    std::printf("%d blocks of %d threads: %s, %.0f us\n", blocks, threads,
                is_right ? "right" : "WRONG", seconds * 1e6);
    if (least >= 0 && forge_device_is_current())
        std::printf("The roofline is %.0f us.\n", least * 1e6);
    cudaFree(in);
    cudaFree(out);
    return is_right ? 0 : 1;
}
