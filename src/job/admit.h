// Runs one stage inside the budget: waits for its turn, watches its memory, and runs it again if
// it had to give way or was killed for memory.
#pragma once

#include "host/child.h"
#include "job/job.h"
#include "trace/trace.h"

constexpr int MOST_ATTEMPTS = 3;

// One attempt at a stage in the allocation, on a ticket that has been granted.
typedef struct {
    Job *job;
    int ticket, slots;
    Grant grant;
    Run *run;
    ToolMemory memory;
} Step;

// Makes that attempt. On STEP_DONE the stage's files are in place, and `outcome` is filled in.
typedef struct Courier {
    StepEnd (*run)(struct Courier *self, Step *step, Outcome *outcome);
} Courier;

typedef struct {
    StageKind kind;
    const char *arch;
    Command command;
    int slots;            // 0 means 1
    bool is_unrepeatable; // a second run would add to what the first one wrote
    Courier *courier;     // Null if it has to run here
    bool shares_one_cpu;  // it has more threads than its one slot
} Work;

typedef struct {
    Outcome outcome;
    double seconds;
} Finished;

Finished admit_and_run(const JobContext *context, Work work);

// The request for a ticket, from the job's history and rules.
Request admit_request(const Job *job, StageKind kind, const char *arch);
// As ledger_acquire and ledger_release, with the job's and the build's failure taken into account.
int admit_acquire(Job *job, const Request *request, Grant *grant);
void admit_release(int ticket, bool has_failed, uint64_t peak);
// Runs nvcc on the job's driver ticket, and ends it if the build dies.
Outcome admit_run_driver(Job *job, Command command);

// For the launcher: a job that its build no longer wants leaves no record and no half-made object.
void admit_exit_if_called_off(const Job *job, const Outcome *outcome, const char *object);
// Returns only if the command is to take tickets. It is simply run if the ledger is unusable, or if
// this process is on a slot already.
void admit_open_ledger(const char *build_dir, Words command);

// Gives the estimate the run's size over time, if the run shows it well.
void admit_learn_curve(const Run *run, Estimate *estimate);
