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
    int steps, most_steps; // in all, and at once
    int most_waiting;      // stages
    uint64_t worst_overshoot;
    double *first_starts; // by file
} Simulation;

Simulation simulate(Scenario scenario);

constexpr int MOST_SIMULATED_STAGES = 64;

typedef struct {
    double seconds;
    uint64_t peak;
    uint64_t after; // a bit for each earlier stage of the file that it waits for
    bool is_portable;
    double unknown_urgency; // without a history
} SimulatedStage;

typedef struct {
    SimulatedStage *stages;
    int count, build;
    bool has_driver;
} StagedFile;

typedef struct {
    Allocation allocation;
    double step_seconds; // for which a step holds its CPU, beyond the stage's own time
} SimulatedCluster;

// With nodes, to which the device stages can go.
Simulation simulate_with(Scenario scenario, SimulatedCluster cluster);
// The same for files whose stages are given, in place of the scenario's.
Simulation simulate_stages(Scenario scenario, const StagedFile *files, SimulatedCluster cluster);
