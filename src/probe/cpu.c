#include "base/file.h"
#include "base/units.h"
#include "host/resources.h"
#include "probe/backends.h"
#include "probe/cpu_kernels.h"
#include "probe/measure.h"
#include "probe/profile.h"
#include "probe/remembered.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// Items that a worker takes at a time.
constexpr int DEPTH = 64;
static const double SAMPLE_SECONDS = 0.02;

typedef struct {
    pthread_t thread;
    size_t index;
    CpuWork work;
    double started, ended, cpu_seconds, amount;
} Worker;

static struct {
    Worker *workers;
    size_t count;
    pthread_barrier_t start, end;
    CpuKernel *kernel; // Null for an empty launch
    bool has_filled_buffers, is_over;
} crew;

// Each on a CPU of its own, where the memory that it touches first is then placed.
static void pin_to_nth_cpu(size_t nth) {
    cpu_set_t allowed, own;
    CPU_ZERO(&own);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    nth %= (size_t)CPU_COUNT(&allowed);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0)
            CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static double thread_cpu_seconds() {
    struct timespec used = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static void *work_until_over(void *argument) {
    Worker *worker = argument;
    pin_to_nth_cpu(worker->index);
    for (pthread_barrier_wait(&crew.start); !crew.is_over; pthread_barrier_wait(&crew.start)) {
        double used = crew.kernel ? thread_cpu_seconds() : 0;
        worker->started = clock_now();
        worker->amount = crew.kernel ? crew.kernel(worker->work) : 0;
        worker->ended = clock_now();
        worker->cpu_seconds = crew.kernel ? thread_cpu_seconds() - used : 0;
        pthread_barrier_wait(&crew.end);
    }
    return nullptr;
}

static double fill_buffers(CpuWork work) {
    memset(work.in, 0x5a, 2 * work.bytes);
    return 0;
}

static void launch(CpuKernel *kernel, long iterations) {
    crew.kernel = kernel;
    for (size_t i = 0; i < crew.count; i++)
        crew.workers[i].work.iterations = iterations;
    pthread_barrier_wait(&crew.start);
    pthread_barrier_wait(&crew.end);
}

static Sample run_on_cpu(const char *figure, Launch, long iterations) {
    if (text_equal(figure, "launch_overhead")) {
        double started = clock_now();
        for (long i = 0; i < iterations; i++)
            launch(nullptr, 0);
        return (Sample){.seconds = clock_now() - started, .amount = (double)iterations};
    }
    // Not before, as this takes longest where the CPU is busy, and the first peak finds that out.
    if (text_starts(figure, "bandwidth_") && !crew.has_filled_buffers) {
        launch(fill_buffers, 1);
        crew.has_filled_buffers = true;
    }
    launch(cpu_kernel_for(figure), iterations);
    double started = crew.workers[0].started, ended = 0, cpu_seconds = 0, amount = 0;
    for (const Worker *worker = crew.workers; worker < crew.workers + crew.count; worker++) {
        started = MIN(started, worker->started);
        ended = MAX(ended, worker->ended);
        cpu_seconds = MAX(cpu_seconds, worker->cpu_seconds);
        amount += worker->amount;
    }
    return (Sample){MAX(ended - started, 1e-9), amount, MAX(ended - started - cpu_seconds, 0)};
}

static json_t *measure_with_crew(const Backend *backend, const json_t *description) {
    crew.count = (size_t)backend->limits.units;
    crew.workers = arena_alloc(crew.count * sizeof(Worker));
    // Several times the last cache, and more for many cores, which have several of those.
    uint64_t wanted = MAX(256 * MIB, MAX(8 * (uint64_t)MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), 0),
                                         32 * MIB * crew.count));
    size_t each =
        MAX(MIN(MIN(wanted, 4 * GIB), host_free_memory().bytes / 4) / crew.count / MIB, 1) * MIB;
    char *memory = mmap(nullptr, MAX(2 * each * crew.count, MIB), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail_errno("allocate", "the buffers to measure with");
    madvise(memory, 2 * each * crew.count, MADV_HUGEPAGE);
    pthread_barrier_init(&crew.start, nullptr, (unsigned)crew.count + 1);
    pthread_barrier_init(&crew.end, nullptr, (unsigned)crew.count + 1);
    for (size_t i = 0; i < crew.count; i++) {
        crew.workers[i] = (Worker){
            .index = i, .work = {memory + 2 * i * each, memory + (2 * i + 1) * each, each, 0}};
        if (pthread_create(&crew.workers[i].thread, nullptr, work_until_over, &crew.workers[i]) !=
            0)
            fail(EXIT_FAILURE, "cannot start %zu workers", crew.count);
    }
    launch(nullptr, 0);
    json_t *device = measure_device(backend, description);
    crew.is_over = true;
    pthread_barrier_wait(&crew.start);
    for (size_t i = 0; i < crew.count; i++)
        pthread_join(crew.workers[i].thread, nullptr);
    munmap(memory, 2 * each * crew.count);
    return device;
}

static const char *cpu_fact(const char *label) {
    const char *line = strstr(file_text("/proc/cpuinfo"), label),
               *value = line ? strstr(line, ": ") : nullptr;
    return value ? text_copy(value + 2, strcspn(value + 2, "\n")) : "";
}

// Virtual machines give one name to several generations, and Arm's processors have none.
static json_t *cpu_model() {
    const char *facts =
        text_format("%s %s %s %s %s", cpu_fact("vendor_id"), cpu_fact("cpu family"),
                    cpu_fact("model\t"), cpu_fact("CPU implementer"), cpu_fact("CPU part"));
    return json_text(words_join(words_split(facts, " "), " "));
}

static Backend cpu_backend(long workers) {
    int units = (int)MIN(workers, host_cpus().count); // more would disturb each other
    return (Backend){run_on_cpu,
                     {.units = units, .warp_size = 1},
                     {DEPTH, units, cpu_vector_bytes()},
                     false,
                     SAMPLE_SECONDS};
}

json_t *describe_cpu(long workers) {
    Backend backend = cpu_backend(workers);
    const char *name = cpu_fact("model name");
    json_t *device =
        describe_device(*name ? name : "CPU", "cpu", 0, backend.limits, backend.baseline);
    json_object_set_new(device, "model", cpu_model());
    return device;
}

json_t *measure_cpu(long workers, bool refresh) {
    Backend backend = cpu_backend(workers);
    json_t *device = describe_cpu(workers);
    Hash key = remembered_key();
    hash_bytes(&key, "device", json_line(device));
    hash_text(&key, "features", cpu_fact("flags"));
    hash_text(&key, "machine", file_text("/etc/machine-id")); // a home folder may serve a cluster
    json_t *profile = refresh ? nullptr : remembered_profile(key);
    if (!profile) {
        json_t *measured = measure_with_crew(&backend, device);
        profile = profile_of(json_pack("[o]", measured ? measured : device_found_busy(device)));
        remember_profile(key, profile);
    }
    return json_object_get(profile, "devices");
}
