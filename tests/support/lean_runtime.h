// cuda_runtime.h is nine tenths of a small file's compile. This much of it can launch a kernel.
#pragma GCC system_header

#include <builtin_types.h>

#include <device_launch_parameters.h>

extern "C" {
cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
__host__ __device__ unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, CUstream_st * = 0);
void exit(int) noexcept;
int atexit(void (*)()) noexcept;
__host__ __device__ __device_builtin__ float sinf(float) noexcept;
}
