// Runs one stage inside the budget: waits for its turn, watches its memory, and runs it again if
// it had to give way or was killed for memory.
#pragma once

#include "host/child.h"
#include "job/job.h"

enum { MOST_ATTEMPTS = 3 };

typedef struct {
    StageKind kind;
    const char *arch;
    Command command;
    int slots;            // 0 means 1
    bool is_unrepeatable; // a second run would add to what the first one wrote
} Work;

typedef struct {
    Outcome outcome;
    double seconds;
} Finished;

Finished admit_and_run(const JobContext *context, Work work);

// The request for a ticket, from the job's history and rules.
Request admit_request(const Job *job, StageKind kind, const char *arch);
