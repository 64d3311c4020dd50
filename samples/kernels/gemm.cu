#include "device_buffer.cuh"
#include "gemm.cuh"
#include "kernels.h"

using Launch = void (*)(const float *, const float *, float *, int);

template <int... Rows> static std::vector<Launch> tile_shapes() {
    return {launch_gemm<Rows, 4, 32>..., launch_gemm<Rows, 8, 16>..., launch_gemm<Rows, 8, 32>...};
}

std::vector<std::vector<float>> products(const std::vector<float> &a, const std::vector<float> &b,
                                         int size) {
    DeviceBuffer<float> left(a), right(b);
    std::vector<std::vector<float>> results;
    for (Launch launch : tile_shapes<2, 4, 6, 8, 10, 12>()) {
        DeviceBuffer<float> product(std::vector<float>(a.size(), -1));
        launch(left.data, right.data, product.data, size);
        results.push_back(product.to_host());
    }
    return results;
}
