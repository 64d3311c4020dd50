// The making of one object. For an nvcc call it is a mapped file, shared with the stand-ins.
#pragma once

#include "config/project.h"
#include "config/settings.h"
#include "history/history.h"
#include "sched/ledger.h"

#include <limits.h>
#include <stdatomic.h>

enum { MOST_RUNS = 256, SIZE_STEPS = 16 };

typedef enum {
    RUN_UNFINISHED,
    RUN_DONE,
    RUN_FAILED,
    RUN_EVICTED,
    RUN_KILLED,
    RUN_CANCELLED
} RunResult;

// One attempt at one stage.
typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    RunResult result;
    bool lacked_memory;
    bool is_opaque; // the work was done by a server, out of sight
    int token;      // from make's jobserver
    double queued, started, ended, cpu_seconds, paused_seconds;
    uint64_t peak, memory_budget;
    // Mebibytes, for the report: the most seen in each step. Steps double to cover the run.
    uint32_t sizes[SIZE_STEPS];
    double step_seconds;
} Run;

// What the cache did about one stage.
typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    bool is_hit;
    char reason[64];
    double saved_seconds;
} Reuse;

typedef struct {
    ProcessId owner;
    int driver_ticket;
    BuildBudget budget;
    uint64_t rule_memory;
    long architectures;
    bool on_terminal, keeps_intermediates, has_full_debug_info, adds_random_seed;
    char flags[33];
    double started;
    atomic_int failure;        // the wait status of the first stage that failed, else 0
    atomic_bool is_called_off; // its build has failed or died
    atomic_int run_count, reuse_count;
    char folder[PATH_MAX]; // temporary; "" unless this is an nvcc call
    char build_dir[PATH_MAX], source[PATH_MAX], object[PATH_MAX];
    char silent_host_input[PATH_MAX]; // what cudafe++ accepted without a word, or ""
    History history;
    Run runs[MOST_RUNS];
    Reuse reuses[MOST_RUNS];
} Job;

// What every part of a launcher or stand-in works from.
typedef struct {
    Job *job;
    Project project;
    Settings settings;
    json_t *kernels; // the largest, once nvcc has finished
} JobContext;

// Fills in a new job. `flags` are the words whose change makes old measurements unreliable.
void job_begin(JobContext *context, const char *source, const char *object, Words flags);
// Moves the job into a file in a new temporary folder. False, with errno, if that fails.
bool job_share(JobContext *context);
JobContext job_join(const char *folder);
HistoryKey job_history_key(const JobContext *context);

Run *job_add_run(Job *job, StageKind kind, const char *arch);
void run_note_size(Run *run, uint64_t bytes);
void job_add_reuse(Job *job, Reuse reuse);
// Past the last one that there was room for.
const Run *job_runs_end(const Job *job);
const Reuse *job_reuses_end(const Job *job);

// A new folder inside the job's own, or NULL.
char *job_scratch_folder(const Job *job);
