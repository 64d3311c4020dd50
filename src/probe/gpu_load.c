#include "probe/gpu_load.h"

#include "base/text.h"
#include "base/units.h"
#include "probe/cuda_driver.h"

#include <dlfcn.h>
#include <unistd.h>

// Less leaves gaps for the best of several short runs, and may be only a desktop being drawn.
constexpr int BUSY_PERCENT = 50;
constexpr int POLL_MICROSECONDS = 100000;
// A reading covers up to the last second, and is renewed as often. So our own work, or the
// driver's scrubbing of memory as it starts, can show for two.
static const double FADING_SECONDS = 2;
// Any CUDA context takes more. A list of processes would not do, as containers hide it.
static const uint64_t SMALLEST_CONTEXT = 64 * MIB;

// As in nvml.h.
typedef struct {
    unsigned gpu, memory;
} Utilization;
typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} Memory;

static struct {
    int (*start)(void), (*stop)(void);
    int (*find)(const char *uuid, void **device);
    int (*utilization)(void *device, Utilization *);
    int (*memory)(void *device, Memory *);
} nvml;

static bool nvml_start() {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return library && (nvml.start = dlsym(library, "nvmlInit_v2")) &&
           (nvml.stop = dlsym(library, "nvmlShutdown")) &&
           (nvml.find = dlsym(library, "nvmlDeviceGetHandleByUUID")) &&
           (nvml.utilization = dlsym(library, "nvmlDeviceGetUtilizationRates")) &&
           (nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo_v2")) && nvml.start() == 0;
}

// "GPU-" and groups of 4, 2, 2, 2 and 6 bytes.
static const char *uuid_text(const char *uuid) {
    Bytes text = bytes_view("GPU");
    for (int i = 0; i < CUDA_UUID_BYTES; i++)
        bytes_format(&text, "%s%02x", i % 2 == 0 && i != 2 && i <= 10 ? "-" : "",
                     (unsigned char)uuid[i]);
    return text.data;
}

static bool looks_busy(void *device) {
    Utilization utilization = {};
    Memory memory = {.version = sizeof memory | 2U << 24};
    return nvml.utilization(device, &utilization) == 0 && utilization.gpu >= BUSY_PERCENT &&
           nvml.memory(device, &memory) == 0 && memory.used >= SMALLEST_CONTEXT;
}

bool gpu_is_busy(const char *uuid, double quiet_since) {
    if (!nvml_start())
        return false;
    void *device;
    bool is_busy = nvml.find(uuid_text(uuid), &device) == 0 && looks_busy(device);
    while (is_busy && clock_now() < quiet_since + FADING_SECONDS) {
        usleep(POLL_MICROSECONDS);
        is_busy = looks_busy(device);
    }
    nvml.stop();
    return is_busy;
}
