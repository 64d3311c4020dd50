// Counts, times and peaks by name. They take no memory from the arena as they grow, so they outlast
// the records that they are taken from.
#pragma once

#include "base/json.h"

constexpr int MOST_SUMS = 512;

typedef struct {
    char name[160];
    double count, seconds, peak;
} Sum;

typedef struct {
    size_t count;
    Sum rows[MOST_SUMS];
} Sums;

// Once the rows run out, further names share the last, "other".
void sums_add(Sums *sums, const char *name, double seconds, double peak);
// {name: {"seconds", "peak"}}
json_t *sums_as_costs(const Sums *sums);
// {name: count}
json_t *sums_as_counts(const Sums *sums);
