#include "probe/measure.h"

#include "base/units.h"
#include "probe/profile.h"

#include <stdlib.h>

constexpr int SAMPLES = 10;
constexpr int SWEEP_SAMPLES = 2;
constexpr int ASSUMED_UNITS = 64;
constexpr int BASELINE_BLOCKS_PER_UNIT = 32;

constexpr int TRIES_PER_SAMPLE = 3;
// The share of a sample that may be lost to other work.
static const double MOST_WAITING = 0.2;

// A device's clock takes a while to rise from idle.
static const double WARM_UP_SECONDS = 0.1;
// Another launch must win by more than noise, so that the same device gives the same header.
static const double CLEAR_WIN = 1.005;

static Launch fit_launch(DeviceLimits limits, int block_size, int blocks_per_unit,
                         int vector_bytes) {
    int threads = MIN(block_size, limits.most_threads) / limits.warp_size * limits.warp_size;
    long blocks = (long)(limits.units ? limits.units : ASSUMED_UNITS) * blocks_per_unit;
    return (Launch){MAX(threads, limits.warp_size), (int)MIN(blocks, limits.most_blocks),
                    vector_bytes};
}

Launch baseline_launch(DeviceLimits limits) {
    return fit_launch(limits, 256, BASELINE_BLOCKS_PER_UNIT, 16);
}

static void record_launch(json_t *device, Launch launch) {
    json_object_update(device, json_pack("{si si si}", "block_size", launch.block_size, "grid_size",
                                         launch.grid_size, "vector_bytes", launch.vector_bytes));
}

json_t *describe_device(const char *name, const char *kind, int architecture, DeviceLimits limits,
                        Launch launch) {
    json_t *device =
        json_pack("{so ss sb ss si si si}", "name", json_text(name), "kind", kind, "measured",
                  false, "reason", "", "architecture", architecture, "sm_count",
                  limits.units ? limits.units : ASSUMED_UNITS, "warp_size", limits.warp_size);
    record_launch(device, launch);
    return device;
}

// Anything that disturbs a sample makes it slower, so the fastest is the truest. 0 if nine in ten
// had to share the device.
static double best_rate(const Backend *backend, const char *figure, Launch launch, long iterations,
                        int samples) {
    double best = 0;
    int tries = 0, clean = 0;
    for (; clean < samples && tries < TRIES_PER_SAMPLE * samples; tries++) {
        Sample sample = backend->run(figure, launch, iterations);
        clean += sample.waited <= MOST_WAITING * sample.seconds;
        best = MAX(best, sample.amount / sample.seconds);
    }
    return 10 * clean > tries ? best : 0;
}

// Iterations that fill one sample's time, or 0 if the work is unsupported.
static long calibrate(const Backend *backend, const char *figure, Launch launch) {
    if (backend->run(figure, launch, 1).amount <= 0) // the first run also loads the code
        return 0;
    for (long iterations = 1;; iterations *= 8) {
        Sample sample = backend->run(figure, launch, iterations);
        double seconds = MAX(sample.seconds - sample.waited, 1e-9);
        if (seconds >= backend->sample_seconds / 8 || iterations > 1L << 24)
            return MAX(1, (long)((double)iterations * MIN(8, backend->sample_seconds / seconds)));
    }
}

static void try_launch(const Backend *backend, const char *figure, Launch launch, Launch *best,
                       double *rate) {
    double candidate = best_rate(backend, figure, launch, 1, SWEEP_SAMPLES);
    if (candidate > *rate * CLEAR_WIN) {
        *best = launch;
        *rate = candidate;
    }
}

static Launch sweep(const Backend *backend, const char *figure) {
    static const int BLOCK_SIZES[] = {256, 128, 512, 1024},
                     BLOCKS_PER_UNIT[] = {8, 32, 128, 512, 2048, 8192};
    Launch best = backend->baseline;
    double rate = best_rate(backend, figure, best, 1, SWEEP_SAMPLES);
    for (size_t i = 0; i < COUNT_OF(BLOCK_SIZES); i++)
        for (size_t j = 0; j < COUNT_OF(BLOCKS_PER_UNIT); j++)
            try_launch(
                backend, figure,
                fit_launch(backend->limits, BLOCK_SIZES[i], BLOCKS_PER_UNIT[j], best.vector_bytes),
                &best, &rate);
    for (Launch narrower = best; (narrower.vector_bytes /= 2) >= 4;)
        try_launch(backend, figure, narrower, &best, &rate);
    return best;
}

// Null if the device is busy.
static json_t *measure_figure(const Backend *backend, const char *figure, Launch launch) {
    long iterations = calibrate(backend, figure, launch);
    if (!iterations)
        return json_string("unsupported");
    double rate = best_rate(backend, figure, launch, iterations, SAMPLES);
    if (rate <= 0)
        return nullptr;
    double value = text_equal(figure, "launch_overhead") ? 1 / rate : rate;
    return json_real(strtod(text_format("%.4g", value), nullptr));
}

json_t *measure_device(const Backend *backend, const json_t *description) {
    json_t *device = json_deep_copy(description);
    double started = clock_now();
    long iterations = calibrate(backend, "peak_f32", backend->baseline);
    while (clock_now() < started + WARM_UP_SECONDS)
        backend->run("peak_f32", backend->baseline, iterations);
    for (const Field *field = FIELDS; field < FIELDS + FIELD_COUNT; field++) {
        if (field->kind != FIELD_FIGURE)
            continue;
        Launch launch = backend->baseline;
        if (backend->has_launches_to_sweep && text_starts(field->key, "bandwidth_"))
            launch = sweep(backend, field->key);
        if (text_equal(field->key, "bandwidth_copy"))
            record_launch(device, launch);
        json_t *figure = measure_figure(backend, field->key, launch);
        if (!figure)
            return nullptr;
        json_object_set_new(device, field->key, figure);
    }
    json_object_set_new(device, "measured", json_true());
    return device;
}
