#include "device_buffer.cuh"
#include "kernels.h"

#include <cub/device/device_radix_sort.cuh>

bool have_gpu() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

std::vector<unsigned> sorted(const std::vector<unsigned> &keys) {
    DeviceBuffer<unsigned> in(keys), out(keys.size());
    size_t scratch_bytes = 0;
    check(cub::DeviceRadixSort::SortKeys(nullptr, scratch_bytes, in.data, out.data, int(in.count)));
    DeviceBuffer<char> scratch(scratch_bytes);
    check(cub::DeviceRadixSort::SortKeys(scratch.data, scratch_bytes, in.data, out.data,
                                         int(in.count)));
    return out.to_host();
}
