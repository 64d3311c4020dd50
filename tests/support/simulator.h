// Plays a whole build against the scheduler, with a simulated clock, and checks its promises at
// every step.
#pragma once

#include "sched/scheduler.h"

typedef struct {
    long architectures; // 0 for a plain compile with no driver
    double seconds;     // of its largest stage
    uint64_t peak;
    int build;
} SimulatedFile;

typedef struct {
    const SimulatedFile *files;
    int file_count;
    int window; // how many are launched at once
    long threads;
    uint64_t memory;
    bool has_history;
} Scenario;

typedef struct {
    double seconds, work, longest_chain;
    double memory_floor; // the integral of memory over time, over the budget
    int evictions;
    uint64_t worst_overshoot;
    double *first_starts; // by file
} Simulation;

Simulation simulate(Scenario scenario);
