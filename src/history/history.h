// What each stage of each object took the last time it ran.
#pragma once

#include "base/json.h"
#include "config/load.h"
#include "sched/curve.h"
#include "sched/stage.h"

#include <stdint.h>

constexpr int MOST_ESTIMATES = 96;

typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    double seconds;
    uint64_t peak;
    bool is_current; // measured with the flags now in use
    Curve curve;
} Estimate;

typedef struct {
    int count;
    Estimate stages[MOST_ESTIMATES];
} History;

typedef struct {
    const char *cache_dir;
    const char *project;      // a digest; the records of release 0.1 have none
    const char *released_dir; // where those are read, if the project has no record; or null
} HistoryPlace;

// Paths are relative to the source and build folders, so that a history serves other build trees.
typedef struct {
    HistoryPlace place;
    const char *source, *object;
    const char *flags; // a digest
} HistoryKey;

HistoryPlace history_place(const Settings *settings, const Project *project);

// A missing or damaged record gives an empty history.
void history_load(HistoryKey key, History *history);
void history_save(HistoryKey key, const History *history);
// Replaces the estimate of the same stage and architecture.
void history_update(History *history, Estimate estimate);

// The stage's own estimate. Failing that, the largest of its kind, not marked as current.
Estimate history_estimate(const History *history, StageKind kind, const char *arch);
// Seconds on the longest chain from the start of this stage to the end of the file.
double history_chain(const History *history, StageKind from, const char *arch);
double history_work(const History *history);
uint64_t history_peak(const History *history);

// An object that maps every source with a record to its largest peak, in bytes.
json_t *history_peaks_by_source(HistoryPlace place);
