// Runs nvcc so that its stages reach our stand-ins.
#pragma once

#include "cache/whole.h"
#include "nvcc/flags.h"

// In the job's folder: the real program of each stand-in, and the failed stage's messages.
extern const char REAL_TOOLS[], FAILURE_OUTPUT[];

// Null; or, with nothing run, why the call is not understood well enough. It changes the
// environment.
const char *driver_run(JobContext *context, const char *nvcc, const NvccOptions *options,
                       Outcome *outcome, StageNotes *notes);
