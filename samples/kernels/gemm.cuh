// A register-tiled matrix product. Unrolling it is what makes a file slow to compile.
#pragma once

constexpr int GEMM_THREADS = 16; // along each side of a block

template <int Rows, int Columns, int Depth>
__global__ void gemm(const float *a, const float *b, float *product, int size) {
    __shared__ float a_tile[Depth][GEMM_THREADS * Rows], b_tile[Depth][GEMM_THREADS * Columns];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = (blockIdx.y * GEMM_THREADS + y) * Rows;
    const int column = (blockIdx.x * GEMM_THREADS + x) * Columns;
    float sums[Rows][Columns] = {};
    for (int start = 0; start < size; start += Depth) {
        for (int k = x; k < Depth; k += GEMM_THREADS)
            for (int i = 0; i < Rows; i++)
                a_tile[k][y * Rows + i] =
                    row + i < size && start + k < size ? a[(row + i) * size + start + k] : 0;
        for (int k = y; k < Depth; k += GEMM_THREADS)
            for (int j = 0; j < Columns; j++)
                b_tile[k][x * Columns + j] =
                    column + j < size && start + k < size ? b[(start + k) * size + column + j] : 0;
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Depth; k++)
#pragma unroll
            for (int i = 0; i < Rows; i++)
#pragma unroll
                for (int j = 0; j < Columns; j++)
                    sums[i][j] += a_tile[k][y * Rows + i] * b_tile[k][x * Columns + j];
        __syncthreads();
    }
    for (int i = 0; i < Rows; i++)
        for (int j = 0; j < Columns; j++)
            if (row + i < size && column + j < size)
                product[(row + i) * size + column + j] = sums[i][j];
}

template <int Rows, int Columns, int Depth>
void launch_gemm(const float *a, const float *b, float *product, int size) {
    const dim3 grid((size - 1) / (GEMM_THREADS * Columns) + 1,
                    (size - 1) / (GEMM_THREADS * Rows) + 1);
    gemm<Rows, Columns, Depth><<<grid, dim3(GEMM_THREADS, GEMM_THREADS)>>>(a, b, product, size);
}
