#pragma once

#include <cmath>

// Adds this block's share of `count` floats, a multiple of 4, to *total.
template <int Threads, int Loads>
__global__ void __launch_bounds__(Threads)
    reduce_kernel(const float4 *__restrict__ in, size_t count, float *total) {
    __shared__ float warp_sums[Threads / 32];
    float sum = 0;
    for (size_t tile = size_t(blockIdx.x) * Threads * Loads; tile < count / 4;
         tile += size_t(gridDim.x) * Threads * Loads) {
        float4 items[Loads];
        for (int i = 0; i < Loads; i++) {
            const size_t index = tile + i * Threads + threadIdx.x;
            items[i] = index < count / 4 ? in[index] : float4{};
        }
        for (const float4 &item : items)
            sum += (item.x + item.y) + (item.z + item.w);
    }
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        warp_sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < Threads / 32; warp++)
            sum += warp_sums[warp];
        atomicAdd(total, sum);
    }
}

// `Waves` is how many times over the grid fills the device.
template <int Threads, int Loads, int Waves>
void reduce(const float *in, size_t count, float *total) {
    int multiprocessors = 0, threads_each = 0;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
    cudaDeviceGetAttribute(&threads_each, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
    cudaMemsetAsync(total, 0, sizeof *total);
    reduce_kernel<Threads, Loads><<<multiprocessors *(threads_each / Threads) * Waves, Threads>>>(
        reinterpret_cast<const float4 *>(in), count, total);
}

// `Downwards`: consecutive blocks take tiles down a column of the input, rather than along a row.
template <int Tile, int Rows, int Padding, bool Downwards>
__global__ void __launch_bounds__(Tile *Rows)
    transpose_kernel(const float *__restrict__ in, float *__restrict__ out, size_t side) {
    __shared__ float tile[Tile][Tile + Padding];
    const size_t left = (Downwards ? blockIdx.y : blockIdx.x) * Tile,
                 top = (Downwards ? blockIdx.x : blockIdx.y) * Tile;
    for (int row = 0; row < Tile; row += Rows)
        tile[row + threadIdx.y][threadIdx.x] =
            in[(top + row + threadIdx.y) * side + left + threadIdx.x];
    __syncthreads();
    for (int row = 0; row < Tile; row += Rows)
        out[(left + row + threadIdx.y) * side + top + threadIdx.x] =
            tile[threadIdx.x][row + threadIdx.y];
}

// Of a square matrix of `count` floats, whose side is a multiple of the tile.
template <int Tile, int Rows, int Padding, bool Downwards>
void transpose(const float *in, float *out, size_t count) {
    const unsigned side = unsigned(std::lround(std::sqrt(double(count))));
    transpose_kernel<Tile, Rows, Padding, Downwards>
        <<<dim3(side / Tile, side / Tile), dim3(Tile, Rows)>>>(in, out, side);
}
