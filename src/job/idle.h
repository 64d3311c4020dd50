// How much of the machine a job could use without making other work wait.
#pragma once

#include "job/job.h"

// The slots that are left when the job has `own` of them, and every other file of any build has
// one for each of its stages, or for each architecture.
long idle_slots_beside(const Job *job, long own);
// Whether so few files are left that one long chain of stages would soon leave slots idle.
bool is_among_last_files(const Job *job);
// Whether ptxas could take long on this file. A smaller one takes it under a second.
bool is_large_ptx(const char *path);
