// Runs nvcc so that its stages reach our stand-ins.
#pragma once

#include "host/child.h"
#include "job/job.h"
#include "nvcc/flags.h"

// The variable that holds the job's folder, for the stand-ins.
extern const char JOB_VARIABLE[];
// In the job's folder: the real program of each stand-in, and the failed stage's messages.
extern const char REAL_TOOLS[], FAILURE_OUTPUT[];

// False, with nothing run or changed, if the call is not understood well enough.
bool driver_run(JobContext *context, const char *nvcc, const NvccOptions *options,
                Outcome *outcome);
