// How figures are measured, for any back end.
#pragma once

#include "base/json.h"

typedef struct {
    int units; // multiprocessors or workers; 0 if unknown
    int warp_size, most_threads, most_blocks;
} DeviceLimits;

typedef struct {
    int block_size, grid_size, vector_bytes;
} Launch;

typedef struct {
    double seconds;
    double amount; // operations, bytes or launches; 0 if the device cannot do this work
    double waited; // the part of `seconds` for which other work had the device, where that is known
} Sample;

typedef struct {
    // Does the work that measures one of a profile's figures, `iterations` times over.
    Sample (*run)(const char *figure, Launch launch, long iterations);
    DeviceLimits limits;
    Launch baseline;
    bool has_launches_to_sweep;
    double sample_seconds;
} Backend;

Launch baseline_launch(DeviceLimits limits);
// A profile's device, not measured yet.
json_t *describe_device(const char *name, const char *kind, int architecture, DeviceLimits limits,
                        Launch launch);
// A copy with every figure and the best launch parameters; null if too many samples were disturbed.
json_t *measure_device(const Backend *backend, const json_t *description);
