// The few calls of the CUDA driver that the probe makes. The library is opened when first needed,
// so the helper builds and starts without it. Names and numbers are those of cuda.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int CUDA_MAX_THREADS_PER_BLOCK = 1;
constexpr int CUDA_MAX_GRID_DIM_X = 5;
constexpr int CUDA_WARP_SIZE = 10;
constexpr int CUDA_MULTIPROCESSOR_COUNT = 16;
constexpr int CUDA_COMPUTE_CAPABILITY_MAJOR = 75;
constexpr int CUDA_COMPUTE_CAPABILITY_MINOR = 76;
constexpr int CUDA_STREAM_NON_BLOCKING = 1;
constexpr int CUDA_UUID_BYTES = 16;

#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuGetErrorString, int, const char **)                                                        \
    X(cuInit, unsigned)                                                                            \
    X(cuDriverGetVersion, int *)                                                                   \
    X(cuDeviceGetCount, int *)                                                                     \
    X(cuDeviceGet, int *, int)                                                                     \
    X(cuDeviceGetName, char *, int, int)                                                           \
    X(cuDeviceGetUuid_v2, char *, int)                                                             \
    X(cuDeviceGetAttribute, int *, int, int)                                                       \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    X(cuDevicePrimaryCtxRelease_v2, int)                                                           \
    X(cuCtxSetCurrent, void *)                                                                     \
    X(cuModuleLoadData, void **, const void *)                                                     \
    X(cuModuleGetFunction, void **, void *, const char *)                                          \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    X(cuMemAlloc_v2, uint64_t *, size_t)                                                           \
    X(cuMemFree_v2, uint64_t)                                                                      \
    X(cuMemsetD8_v2, uint64_t, unsigned char, size_t)                                              \
    X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                   \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)                                                          \
    X(cuStreamCreate, void **, unsigned)                                                           \
    X(cuEventCreate, void **, unsigned)                                                            \
    X(cuEventRecord, void *, void *)                                                               \
    X(cuEventSynchronize, void *)                                                                  \
    X(cuEventElapsedTime, float *, void *, void *)

typedef struct {
#define DECLARE(name, ...) int (*(name))(__VA_ARGS__);
    CUDA_FUNCTIONS(DECLARE)
#undef DECLARE
} CudaDriver;

extern CudaDriver cuda_driver;

// Both exit, with the reason, on any failure.
void cuda_start();
void cuda_check(const char *function, int status);

#define CUDA(function, ...) cuda_check(#function, cuda_driver.function(__VA_ARGS__))
