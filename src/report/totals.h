// The sums over one build's timeline.
#pragma once

#include "base/json.h"

#include <stdint.h>

typedef struct {
    size_t files, failures, restarts, kills, hits, misses;
    size_t whole_hits, stage_hits, stage_misses;
    size_t steps, lost_steps;   // of Slurm
    long threads, remote_slots; // the first includes the second
    double start, end;
    double cpu_seconds, saved_seconds;
    double slot_wait_seconds, memory_wait_seconds;
    double memory_seconds; // each stage's time by its share of the memory budget
    double longest_chain;  // seconds
    size_t critical_file;  // which record has that chain
    uint64_t largest_peak, memory_budget;
} Totals;

// Totals start zeroed.
void totals_add(Totals *totals, const json_t *record);
// No build can be faster: the larger of CPU time over threads, and the longest chain.
double totals_floor(const Totals *totals);
// The runs on one file's longest chain of stages, in order.
json_t *chain_of(const json_t *record, double *seconds);
double run_seconds(const json_t *run);
// Whether what the cache did is about a whole compile or link, not one of its stages.
bool is_whole_result(const json_t *reuse);
