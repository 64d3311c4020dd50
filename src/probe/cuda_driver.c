#include "probe/cuda_driver.h"

#include "base/fail.h"

#include <dlfcn.h>
#include <stdlib.h>

CudaDriver cuda_driver;

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    if (!function)
        fail(EXIT_FAILURE, "the NVIDIA driver is too old: it has no %s", name);
    return function;
}

void cuda_start() {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        fail(EXIT_FAILURE, "there is no NVIDIA driver (%s)", dlerror());
#define FIND(name, ...) cuda_driver.name = find(library, #name);
    CUDA_FUNCTIONS(FIND)
    CUDA(cuInit, 0);
}

void cuda_check(const char *function, int status) {
    const char *text = nullptr;
    if (!status)
        return;
    cuda_driver.cuGetErrorString(status, &text);
    fail(EXIT_FAILURE, "%s failed: %s (error %d)", function, text ? text : "unknown error", status);
}
