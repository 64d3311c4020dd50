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
