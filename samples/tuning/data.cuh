// Inputs that are made, and results that are checked, on the device.
#pragma once

#include <cmath>

inline __host__ __device__ float value_at(size_t index) {
    return float(index % 1021) / 1020; // a prime period, so that rows and columns differ
}

static __global__ void fill(float *data, size_t count) {
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count;
         i += size_t(gridDim.x) * blockDim.x)
        data[i] = value_at(i);
}

static __global__ void count_misplaced(const float *data, size_t side, float *errors) {
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < side * side;
         i += size_t(gridDim.x) * blockDim.x)
        if (data[i] != value_at(i % side * side + i / side))
            *errors = 1;
}

struct Floats {
    float *data = nullptr;

    explicit Floats(size_t count) {
        if (cudaMalloc(&data, count * sizeof(float)) == cudaSuccess)
            fill<<<1024, 256>>>(data, count);
    }
    Floats(const Floats &) = delete;
    ~Floats() {
        cudaFree(data);
    }

    float first() const {
        float value = NAN;
        cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost);
        return value;
    }
};

inline bool is_sum(const Floats &total, size_t count) {
    const double rest = double(count % 1021),
                 expected = (double(count / 1021) * 1021 * 1020 + rest * (rest - 1)) / 2 / 1020;
    return std::fabs(total.first() - expected) <= 1e-3 * expected;
}

inline bool is_transposed(const Floats &matrix, size_t count) {
    Floats errors(1);
    count_misplaced<<<1024, 256>>>(matrix.data, std::lround(std::sqrt(double(count))), errors.data);
    return errors.first() == 0;
}
