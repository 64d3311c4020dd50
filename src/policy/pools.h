// The depths of the Ninja job pools.
#pragma once

#include <stdint.h>

typedef struct {
    long compile, heavy, link;
    bool all_heavy; // the budget is too small to split, so every compile uses the heavy pool
} Pools;

// What the heavy pool has to hold.
typedef struct {
    long threads;    // the most that one of its jobs uses
    uint64_t memory; // bytes for one of its jobs, or 0
    bool beside_light_jobs;
} HeavyLoad;

// The launcher enforces the budget. The heavy pool only keeps files that would wait for memory
// from filling Ninja's -j.
Pools pools_for_dynamic_mode(long threads, uint64_t memory, HeavyLoad heavy);

// Nothing else enforces the budget: compile + heavy * heavy.threads is at most `threads`.
Pools pools_for_static_mode(long threads, uint64_t memory, HeavyLoad heavy);
