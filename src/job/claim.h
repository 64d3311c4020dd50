// A stage may be under way already, started ahead of nvcc on a guess (see launch/ahead.h). Whoever
// works out the stage's key first claims it, so that it is not run twice.
#pragma once

#include "job/job.h"

// For nvcc's own stage: waits for a run with the same key, whose result is then in the cache, and
// ends one with another. For a run that is ahead: exits if it comes too late.
void claim_stage(const JobContext *context, StageKind kind, const char *arch, Hash key);
// Whether this stand-in found a run with its own key.
bool claim_was_shared();
