// The making of one object. For an nvcc call it is a mapped file, shared with the stand-ins.
#pragma once

#include "config/project.h"
#include "config/settings.h"
#include "history/history.h"
#include "sched/ledger.h"

#include <limits.h>
#include <stdatomic.h>

constexpr int MOST_RUNS = 256;
constexpr int SIZE_STEPS = 16;

typedef enum {
    RUN_UNFINISHED,
    RUN_DONE,
    RUN_FAILED,
    RUN_EVICTED,
    RUN_KILLED,
    RUN_CANCELLED,
    RUN_LOST // a step whose result did not come, or could not be used
} RunResult;

// One attempt at one stage.
typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    RunResult result;
    bool lacked_memory;
    bool is_opaque; // the work was done by a server, out of sight
    int token;      // from make's jobserver
    bool is_remote;
    bool is_news; // a loss that the user is to hear of
    char node[NODE_NAME_BYTES];
    char loss[120]; // its reason
    double queued, started, ended, cpu_seconds, paused_seconds;
    uint64_t peak, memory_budget, step_memory;
    // Mebibytes, for the report: the most seen in each step. Steps double to cover the run.
    uint32_t sizes[SIZE_STEPS];
    double step_seconds;
} Run;

// What the cache did about one stage.
typedef struct {
    StageKind kind;
    char arch[ARCH_BYTES];
    bool is_hit;
    bool is_ahead;    // of a run ahead of nvcc; it counts once nvcc's own stage has used that run
    bool is_fallback; // a miss that will be one every time, or a compile without its stages
    char reason[120]; // what follows a colon is a detail
    double saved_seconds;
} Reuse;

typedef struct {
    ProcessId owner;
    int driver_ticket;
    BuildBudget budget;
    Allocation allocation; // empty unless FORGE_REMOTE asks for it
    bool lacks_allocation; // although it does
    uint64_t rule_memory;
    long architectures;
    bool on_terminal, keeps_intermediates, has_full_debug_info, adds_random_seed;
    bool has_line_tables, host_is_wrapped, host_pass_had_messages;
    bool has_relative_paths;         // under cache.base_dir
    bool depends_on_folder;          // the same object from another build tree would clash with it
    bool is_verifying;               // nothing is to be reused
    bool is_rebuild;                 // the object was there already
    bool can_split, has_split_cubin; // see cache/splitting.h
    bool looks_ahead;                // see launch/ahead.h
    atomic_bool has_host_ahead;
    char flags[33];
    double started;
    atomic_int failure;        // the wait status of the first stage that failed, else 0
    atomic_bool is_called_off; // its build has failed or died
    atomic_int run_count, reuse_count;
    char folder[PATH_MAX]; // temporary; "" unless this is an nvcc call
    char build_dir[PATH_MAX], source[PATH_MAX], object[PATH_MAX];
    History history;
    Run runs[MOST_RUNS];
    Reuse reuses[MOST_RUNS];
} Job;

#define WRAPPED_HOST_COMPILER "the host compiler (-ccbin) is a wrapper"

// What every part of a launcher or stand-in works from.
typedef struct {
    Job *job;
    Project project;
    Settings settings;
    bool is_ahead;   // this stand-in runs on a guess
    json_t *kernels; // the largest, once nvcc has finished
} JobContext;

// Fills in a new job. `flags` are the words whose change makes old measurements unreliable.
void job_begin(JobContext *context, const char *source, const char *object, Words flags);
// Apart, because a job that the cache answers needs none.
void job_load_history(const JobContext *context);
// Moves the job into a file in a new temporary folder. False, with errno, if that fails.
bool job_share(JobContext *context);
JobContext job_join(const char *folder);
HistoryKey job_history_key(const JobContext *context);

Run run_new(StageKind kind, const char *arch);
Run *job_add_run(Job *job, StageKind kind, const char *arch);
void run_note_size(Run *run, uint64_t bytes);
void job_add_reuse(Job *job, Reuse reuse, const char *reason);
// Past the last one that there was room for.
const Run *job_runs_end(const Job *job);
const Reuse *job_reuses_end(const Job *job);

// A new folder inside the job's own, or null.
char *job_scratch_folder(const Job *job);
// For a stand-in whose child may start a server, which would outlive that folder and the trace.
void job_prepare_for_server(const Job *job);

// The CPU time of its cudafe++, now or last time, which is about what parsing the file costs; or 0.
double job_cudafe_seconds(const Job *job);
