// One forge_parallel_tune call, as the CMake module wrote it down under forge/tune/NAME.
#pragma once

#include "config/project.h"

#include <stdint.h>

constexpr int MOST_PARAMETERS = 16;
constexpr int MOST_SIZES = 64;
constexpr int MOST_CANDIDATES = 4096;

typedef struct {
    const char *name;
    Words values;
} Parameter;

// Every size up to `upper_bound` that no smaller class takes shares the result timed at `size`.
typedef struct {
    uint64_t size, upper_bound;
} SizeClass;

typedef struct {
    const char *name, *folder, *source, *language, *results, *type;
    bool is_for_gpu;
    Parameter parameters[MOST_PARAMETERS];
    size_t parameter_count, candidate_count;
    SizeClass sizes[MOST_SIZES]; // ascending
    size_t size_count;
    double ops_per_item, bytes_per_item, compute_threshold, memory_threshold;
    Words flags, include_flags;
} Tuning;

// Of every call in the last configure.
Words tuning_names(const Project *project);
// Exits with a usage error that names any mistake.
Tuning tuning_read(const Project *project, const char *name, long level);

// Candidates are numbered with the last parameter changing fastest, so 0 has every first value.
size_t candidate_choice(const Tuning *tuning, size_t candidate, size_t parameter);
// "NAME=value" for each parameter.
Words candidate_settings(const Tuning *tuning, size_t candidate);
