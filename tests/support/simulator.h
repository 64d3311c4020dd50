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

// With curves, each stage also takes up to a third more or less time than its history says.
typedef enum { KNOWS_NOTHING, KNOWS_PEAKS, KNOWS_CURVES } Knowledge;

typedef struct {
    const SimulatedFile *files;
    int file_count;
    int window; // how many are launched at once
    long threads;
    uint64_t memory;
    Knowledge history;
} Scenario;

typedef struct {
    double seconds, work, longest_chain;
    double memory_floor; // if every stage held its peak throughout
    int evictions, suspensions;
    uint64_t worst_overshoot;
    double *first_starts; // by file
} Simulation;

Simulation simulate(Scenario scenario);
