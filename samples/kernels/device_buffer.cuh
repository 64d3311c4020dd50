#pragma once

#include <stdexcept>
#include <vector>

inline void check(cudaError_t status) {
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

template <class T> struct DeviceBuffer {
    T *data = nullptr;
    size_t count;

    explicit DeviceBuffer(size_t count) : count(count) {
        check(cudaMalloc(&data, count * sizeof(T)));
    }
    explicit DeviceBuffer(const std::vector<T> &host) : DeviceBuffer(host.size()) {
        check(cudaMemcpy(data, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    DeviceBuffer(const DeviceBuffer &) = delete;
    ~DeviceBuffer() {
        cudaFree(data);
    }

    std::vector<T> to_host() const {
        std::vector<T> host(count);
        check(cudaGetLastError());
        check(cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }
};
