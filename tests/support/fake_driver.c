// Stands in for libcuda.so.1, to give the probe faults and sets of cards that no test machine has.
// FAKE_GPUS is a list of cards, as "multiprocessors,...". FAKE_FAULT names what goes wrong.
// Under the name libnvidia-ml.so.1 it is also NVML, and FAKE_LOAD names what that reports.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int NOT_SUPPORTED = 3;
constexpr int MISMATCH = 803;
constexpr int NOT_FOUND = 500;

static int current, last_named;
static double clock_ms, stamps[2];
static uint64_t operations;

static int has_fault(const char *name) {
    const char *fault = getenv("FAKE_FAULT");
    return fault && strcmp(fault, name) == 0;
}

// 0 past the last card.
static int multiprocessors(int device) {
    char *at = getenv("FAKE_GPUS");
    long count = 0;
    for (int i = 0; at && i <= device; i++, at += *at == ',')
        count = strtol(at, &at, 10);
    return (int)count;
}

// The real driver has threads too, and they must not take signals that the probe waits for.
static void *idle(void *unused) {
    while (pause())
        continue;
    return unused;
}

int cuInit(unsigned flags) {
    pthread_t thread;
    pthread_create(&thread, nullptr, idle, nullptr);
    while (has_fault("hang"))
        pause();
    if (has_fault("crash"))
        abort();
    if (has_fault("garbage"))
        puts("\1garbage");
    return has_fault("mismatch") ? MISMATCH : (int)flags;
}

int cuGetErrorString(int status, const char **text) {
    *text = status == MISMATCH ? "driver mismatch" : "other";
    return 0;
}

int cuDeviceGetCount(int *count) {
    for (*count = 0; multiprocessors(*count);)
        ++*count;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
    return snprintf(name, (size_t)size, "Card \"%d\" */ \\ ?\?/ ${x};]=]",
                    multiprocessors(device)) < 0;
}

int cuDeviceGetUuid_v2(char *uuid, int device) {
    last_named = device;
    for (int i = 0; i < 16; i++) // all alike, as two sizes of one slice might be
        uuid[i] = (char)(0xa0 + i);
    return 0;
}

int cuDeviceGetAttribute(int *value, int which, int device) {
    const int values[] = {[1] = 1024, [5] = INT32_MAX,
                          [10] = 32,  [16] = multiprocessors(device),
                          [75] = 8,   [76] = multiprocessors(device) < 100 ? 6 : 0};
    *value = values[which];
    return 0;
}

int cuModuleGetFunction(const char **function, void *, const char *name) {
    *function = name;
    return strcmp(name, "tensor_fp8") == 0 ? NOT_FOUND : 0;
}

// A multiprocessor does 1e11 operations a second. Memory is fastest with blocks of 512 threads.
int cuLaunchKernel(const char *name, unsigned blocks, unsigned, unsigned, unsigned threads,
                   unsigned, unsigned, unsigned, void *, uint64_t **arguments, void **) {
    if (has_fault("must not run"))
        abort();
    operations = *arguments[2] * blocks * threads;
    if (strcmp(name, "empty") == 0)
        clock_ms += 0.002;
    else if (strncmp(name, "bandwidth", 9) == 0)
        clock_ms += (double)*arguments[2] / (threads == 512 ? 1e9 : 5e8);
    else
        clock_ms += (double)operations / (1e8 * multiprocessors(current));
    return 0;
}

int cuEventCreate(double **event, unsigned flags) {
    static unsigned made;
    *event = &stamps[made++ % 2];
    return (int)flags;
}

int cuEventRecord(double *event, void *stream) {
    *event = clock_ms;
    return stream != nullptr;
}

int cuEventElapsedTime(float *milliseconds, const double *start, const double *end) {
    *milliseconds = has_fault("timer") ? 0 : (float)(*end - *start);
    return 0;
}

static int has_load(const char *name) {
    const char *load = getenv("FAKE_LOAD");
    return load && strcmp(load, name) == 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device) {
    *device = nullptr;
    return strcmp(uuid, "GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf") == 0 ? 0 : NOT_FOUND;
}

int nvmlDeviceGetUtilizationRates(void *, unsigned *percent) {
    static int readings;
    int is_idle = has_load("holds memory") || (has_load("fades") && readings++ > 0) ||
                  (has_load("starts later") && clock_ms == 0) ||
                  (has_load("first card") && last_named > 0);
    *percent = is_idle ? 0 : has_load("desktop") ? 20 : 100;
    return has_load("mig") ? NOT_SUPPORTED : 0;
}

// The words are the version, then total, reserved, free and used bytes.
int nvmlDeviceGetMemoryInfo_v2(void *, uint64_t *words) {
    words[4] = has_load("no context") ? 1 << 20 : 1 << 30;
    return (uint32_t)words[0] == 0x02000028 ? 0 : MISMATCH;
}

#define SUCCEEDS(name, statement, ...)                                                             \
    int name(__VA_ARGS__) {                                                                        \
        statement;                                                                                 \
        return 0;                                                                                  \
    }

SUCCEEDS(cuDriverGetVersion, *version = 13000, int *version)
SUCCEEDS(cuDeviceGet, *device = ordinal, int *device, int ordinal)
SUCCEEDS(cuDevicePrimaryCtxRetain, (*context = nullptr, current = device), void **context,
         int device)
SUCCEEDS(cuMemGetInfo_v2, *available = *total = (size_t)1 << 32, size_t *available, size_t *total)
SUCCEEDS(cuMemAlloc_v2, *address = 0, uint64_t *address)
SUCCEEDS(cuMemcpyDtoH_v2, *host = operations, uint64_t *host)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2, , void)
SUCCEEDS(cuCtxSetCurrent, , void)
SUCCEEDS(cuModuleLoadData, , void)
SUCCEEDS(cuMemFree_v2, , void)
SUCCEEDS(cuMemsetD8_v2, , void)
SUCCEEDS(cuEventSynchronize, , void)
SUCCEEDS(cuStreamCreate, , void)
SUCCEEDS(nvmlInit_v2, , void)
SUCCEEDS(nvmlShutdown, , void)
