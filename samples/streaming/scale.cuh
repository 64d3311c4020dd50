#pragma once

template <int Width> struct alignas(Width * sizeof(float)) Lanes {
    float lane[Width];
};

// out = factor * in. `count` must be a multiple of Width.
template <int Width>
__global__ void scale(const float *__restrict__ in, float *__restrict__ out, float factor,
                      size_t count) {
    const size_t stride = size_t(gridDim.x) * blockDim.x;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count / Width; i += stride) {
        Lanes<Width> item = reinterpret_cast<const Lanes<Width> *>(in)[i];
        for (float &value : item.lane)
            value *= factor;
        reinterpret_cast<Lanes<Width> *>(out)[i] = item;
    }
}

// The best of a few runs of `launch`, after one to warm up.
template <class Launch> double best_seconds(Launch launch) {
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    float best = 1e30f, milliseconds = best;
    for (int run = 0; run < 5; run++) {
        launch();
        cudaEventRecord(start);
        launch();
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&milliseconds, start, end);
        best = milliseconds < best ? milliseconds : best;
    }
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    return best * 1e-3;
}
