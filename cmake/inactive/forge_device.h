/* Written by forge-parallel. A figure of 0 is unsupported or not measured. */
#ifndef FORGE_DEVICE_H
#define FORGE_DEVICE_H

#define FORGE_DEVICE_NAME "unknown"
#define FORGE_DEVICE_KIND "none"
#define FORGE_DEVICE_MEASURED 0
#define FORGE_DEVICE_REASON "ForgeParallel is inactive"
#define FORGE_ARCHITECTURE 0
#define FORGE_SM_COUNT 64
#define FORGE_WARP_SIZE 32
#define FORGE_BLOCK_SIZE 256
#define FORGE_GRID_SIZE 2048
#define FORGE_VECTOR_BYTES 16
#define FORGE_PEAK_F64 0.0
#define FORGE_PEAK_F32 0.0
#define FORGE_PEAK_F16 0.0
#define FORGE_PEAK_BF16 0.0
#define FORGE_PEAK_I32 0.0
#define FORGE_TENSOR_F16 0.0
#define FORGE_TENSOR_BF16 0.0
#define FORGE_TENSOR_TF32 0.0
#define FORGE_TENSOR_INT8 0.0
#define FORGE_TENSOR_FP8 0.0
#define FORGE_BANDWIDTH_READ 0.0
#define FORGE_BANDWIDTH_WRITE 0.0
#define FORGE_BANDWIDTH_COPY 0.0
#define FORGE_LAUNCH_OVERHEAD 0.0
#define FORGE_BANDWIDTH 0.0
#define FORGE_VECTOR_WIDTH_F64 2
#define FORGE_VECTOR_WIDTH_F32 4
#define FORGE_VECTOR_WIDTH_F16 8
#define FORGE_VECTOR_WIDTH_BF16 8
#define FORGE_VECTOR_WIDTH_I32 4
#define FORGE_VECTOR_WIDTH_I8 16
#define FORGE_DEVICE_COUNT 0

/* The blocks to launch for a grid-stride loop over this many items: FORGE_GRID_SIZE, or fewer if
 * some would have no work. */
static inline unsigned forge_grid_size(unsigned long long items) {
    unsigned long long blocks = items ? (items - 1) / FORGE_BLOCK_SIZE + 1 : 1;
    return blocks < FORGE_GRID_SIZE ? (unsigned)blocks : FORGE_GRID_SIZE;
}

/* Whether these values were measured on a device of this name with this many multiprocessors. */
static inline int forge_device_matches(const char *name, int sm_count) {
    const char *baked = FORGE_DEVICE_NAME;
    while (*baked && *baked == *name) {
        baked++;
        name++;
    }
    return FORGE_DEVICE_MEASURED && *baked == *name && sm_count == FORGE_SM_COUNT;
}

#if defined(__CUDACC__) || defined(CUDART_VERSION)
/* The same for the current CUDA device. From C or C++, include cuda_runtime_api.h first. */
static inline int forge_device_is_current(void) {
    int device = 0;
    struct cudaDeviceProp found;
    return cudaGetDevice(&device) == cudaSuccess &&
           cudaGetDeviceProperties(&found, device) == cudaSuccess &&
           forge_device_matches(found.name, found.multiProcessorCount);
}
#endif

#endif
