// How much of the machine a job could use without making other work wait.
#pragma once

#include "job/job.h"

typedef struct {
    // Those that are left when the job has its own, and every other file of any build has one for
    // each of its stages, or for each architecture.
    long slots;
    // So few files are left that one long chain of stages would soon leave slots idle.
    bool is_near_the_end;
} Idle;

Idle idle_beside(const Job *job, long own_slots);
