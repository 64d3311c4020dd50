#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/child.h"
#include "host/events.h"
#include "probe/backends.h"
#include "probe/cuda_driver.h"
#include "probe/gpu_load.h"
#include "probe/measure.h"
#include "probe/profile.h"
#include "probe/remembered.h"

#include <stdlib.h>

static const char KERNEL_SOURCE[] = {
#embed "../../plugin/probe/kernels.cu"
    , 0};

// Large enough that the caches and the start and end of a launch are lost in it.
static const size_t LARGEST_BUFFER = 2 * GIB;
constexpr int MOST_QUEUED_LAUNCHES = 400;
static const double SAMPLE_SECONDS = 0.002;
// Tensor cores under steady load reach the power limit, and each figure would then depend on how
// hard the one before it ran.
static const double REST_SECONDS = 0.005;

static struct {
    void *module, *started, *ended, *stream;
    uint64_t in, out, operations;
    size_t buffer_bytes;
} gpu;

static void enqueue(void *kernel, Launch launch, uint64_t amount, long launches) {
    void *arguments[] = {&gpu.in, &gpu.out, &amount, &gpu.operations};
    for (long i = 0; i < launches; i++)
        CUDA(cuLaunchKernel, kernel, (unsigned)launch.grid_size, 1, 1, (unsigned)launch.block_size,
             1, 1, 0, gpu.stream, arguments, nullptr);
}

// Returns the seconds that the launches took, by the device's own clock.
static double launch_timed(void *kernel, Launch launch, uint64_t amount, long launches) {
    float milliseconds;
    CUDA(cuEventRecord, gpu.started, gpu.stream);
    enqueue(kernel, launch, amount, launches);
    CUDA(cuEventRecord, gpu.ended, gpu.stream);
    CUDA(cuEventSynchronize, gpu.ended);
    CUDA(cuEventElapsedTime, &milliseconds, gpu.started, gpu.ended);
    if (!(milliseconds > 0))
        fail(EXIT_FAILURE, "the device's timer gave %g ms", (double)milliseconds);
    return (double)milliseconds * 1e-3;
}

// They are queued behind other work, so that the pace is the device's and not the host's.
// That pace differs between the device's queues, so each sample takes a new stream.
static Sample time_empty_launches(void *empty, Launch launch, long count) {
    void *copy;
    CUDA(cuModuleGetFunction, &copy, gpu.module, "bandwidth_copy_4");
    CUDA(cuStreamCreate, &gpu.stream, CUDA_STREAM_NON_BLOCKING);
    enqueue(copy, launch, gpu.buffer_bytes, 2);
    double seconds = launch_timed(empty, (Launch){1, 1, 0}, 0, count);
    gpu.stream = nullptr; // it goes with the context
    return (Sample){.seconds = seconds, .amount = (double)count};
}

static Sample run_on_gpu(const char *figure, Launch launch, long iterations) {
    bool moves_memory = text_starts(figure, "bandwidth_"),
         is_overhead = text_equal(figure, "launch_overhead");
    const char *name = is_overhead    ? "empty"
                       : moves_memory ? text_format("%s_%d", figure, launch.vector_bytes)
                                      : figure;
    void *kernel;
    if (cuda_driver.cuModuleGetFunction(&kernel, gpu.module, name) != 0)
        return (Sample){.seconds = 1};
    if (is_overhead)
        return time_empty_launches(kernel, launch, MIN(iterations, MOST_QUEUED_LAUNCHES));
    // Repeats are separate launches. Inside one kernel they would be served from the L2 cache.
    if (moves_memory) {
        size_t blocks_with_work =
            gpu.buffer_bytes / (size_t)launch.vector_bytes / (size_t)launch.block_size;
        launch.grid_size =
            (int)MIN((size_t)launch.grid_size, blocks_with_work); // as forge_grid_size
        return (Sample){.seconds = launch_timed(kernel, launch, gpu.buffer_bytes, iterations),
                        .amount = (double)gpu.buffer_bytes * (double)iterations *
                                  (text_ends(figure, "copy") ? 2 : 1)};
    }
    if (text_starts(figure, "tensor_"))
        events_wait(REST_SECONDS, -1);
    uint64_t operations;
    CUDA(cuMemsetD8_v2, gpu.operations, 0, sizeof operations);
    double seconds = launch_timed(kernel, launch, (uint64_t)iterations, 1);
    CUDA(cuMemcpyDtoH_v2, &operations, gpu.operations, sizeof operations);
    return (Sample){.seconds = seconds, .amount = (double)operations};
}

// Machine code rather than PTX, which a driver older than the toolkit could not load.
static Bytes compile_kernels(const char *nvcc, int architecture) {
    static int compiled_for;
    static Bytes code;
    if (compiled_for == architecture)
        return code;
    const char *folder = folder_make_temporary();
    if (!folder || !file_write(path_join(folder, "kernels.cu"), bytes_view(KERNEL_SOURCE)))
        fail_errno("write in", folder_for_temporaries());
    Words words = words_split_quoted(nvcc);
    words_add_all(&words,
                  WORDS("-cubin", gencode_for(architecture), path_join(folder, "kernels.cu"), "-o",
                        path_join(folder, "kernels.cubin"))
                      .items);
    Outcome outcome = child_run((Command){.words = words, .output = OUTPUT_MERGED});
    bool succeeded = !outcome.status && file_read(path_join(folder, "kernels.cubin"), &code);
    folder_remove(folder);
    if (!succeeded)
        fail(EXIT_FAILURE, "nvcc could not build the probe for sm_%d: %.600s", architecture,
             bytes_text(outcome.err));
    compiled_for = architecture;
    return code;
}

static json_t *measure_gpu(int handle, Bytes code, const Backend *backend,
                           const json_t *description) {
    void *context;
    size_t free_bytes, total_bytes;
    CUDA(cuDevicePrimaryCtxRetain, &context, handle);
    CUDA(cuCtxSetCurrent, context);
    double started = clock_now();
    CUDA(cuModuleLoadData, &gpu.module, code.data);
    CUDA(cuEventCreate, &gpu.started, 0);
    CUDA(cuEventCreate, &gpu.ended, 0);
    CUDA(cuMemGetInfo_v2, &free_bytes, &total_bytes);
    gpu.buffer_bytes = MIN(LARGEST_BUFFER, free_bytes / 4 / MIB * MIB);
    if (gpu.buffer_bytes < 128 * MIB)
        fail(EXIT_FAILURE, "only %s of the device's memory is free", format_size(free_bytes));
    uint64_t memory;
    CUDA(cuMemAlloc_v2, &memory, 2 * gpu.buffer_bytes + sizeof(uint64_t));
    gpu.in = memory;
    gpu.operations = memory + 2 * gpu.buffer_bytes;
    for (int i = 0; i < 2; i++) { // memory that was never written can read faster than the bus
        gpu.out = memory + (uint64_t)i * gpu.buffer_bytes;
        run_on_gpu("bandwidth_write", backend->baseline, 1);
    }
    json_t *device = measure_device(backend, description);
    CUDA(cuMemFree_v2, memory);
    json_object_set_new(device, "seconds_to_measure",
                        json_real(round_to_milliseconds(clock_now() - started)));
    CUDA(cuDevicePrimaryCtxRelease_v2, handle);
    return device;
}

static int attribute(int handle, int which) {
    int value;
    CUDA(cuDeviceGetAttribute, &value, which, handle);
    return value;
}

static json_t *probe_gpu(int ordinal, const char *nvcc, bool refresh, double driver_started) {
    int handle, driver_version;
    char name[256] = "", uuid[CUDA_UUID_BYTES];
    CUDA(cuDeviceGet, &handle, ordinal);
    CUDA(cuDeviceGetName, name, sizeof name - 1, handle);
    CUDA(cuDeviceGetUuid_v2, uuid, handle); // a MIG slice has its own
    CUDA(cuDriverGetVersion, &driver_version);
    DeviceLimits limits = {
        attribute(handle, CUDA_MULTIPROCESSOR_COUNT), attribute(handle, CUDA_WARP_SIZE),
        attribute(handle, CUDA_MAX_THREADS_PER_BLOCK), attribute(handle, CUDA_MAX_GRID_DIM_X)};
    if (limits.units < 1 || limits.warp_size < 1)
        fail(EXIT_FAILURE, "the driver's description of %s makes no sense", name);
    int architecture = 10 * attribute(handle, CUDA_COMPUTE_CAPABILITY_MAJOR) +
                       attribute(handle, CUDA_COMPUTE_CAPABILITY_MINOR);
    Backend backend = {run_on_gpu, limits, baseline_launch(limits), true, SAMPLE_SECONDS};
    json_t *device = describe_device(name, "gpu", architecture, limits, backend.baseline);

    Hash key = remembered_key();
    hash_bytes(&key, "device", json_line(device));
    hash_bytes(&key, "uuid", (Bytes){uuid, sizeof uuid, 0});
    hash_text(&key, text_format("driver %d", driver_version),
              file_text("/proc/driver/nvidia/version"));
    json_t *known = refresh ? nullptr : remembered_profile(key);
    if (known)
        return profile_device(known, nullptr);
    if (gpu_is_busy(uuid, driver_started))
        return device_found_busy(device);
    json_t *measured = measure_gpu(handle, compile_kernels(nvcc, architecture), &backend, device);
    if (!measured || gpu_is_busy(uuid, clock_now()))
        return device_found_busy(device);
    remember_profile(key, profile_of(json_pack("[O]", measured)));
    return measured;
}

bool first_gpu_is_busy() {
    int handle;
    char uuid[CUDA_UUID_BYTES];
    cuda_start();
    CUDA(cuDeviceGet, &handle, 0);
    CUDA(cuDeviceGetUuid_v2, uuid, handle);
    return gpu_is_busy(uuid, clock_now());
}

json_t *measure_gpus(const char *nvcc, bool refresh) {
    int count;
    events_start(); // before the driver makes threads, which would swallow nvcc's SIGCHLD
    cuda_start();
    CUDA(cuDeviceGetCount, &count);
    if (count < 1)
        fail(EXIT_FAILURE, "no GPU is visible");
    json_t *devices = json_array();
    double started = clock_now();
    for (int ordinal = 0; ordinal < count; ordinal++)
        json_array_append_new(devices, probe_gpu(ordinal, nvcc, refresh, started));
    return devices;
}
