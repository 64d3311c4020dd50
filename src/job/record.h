// What is kept of a finished job.
#pragma once

#include "job/job.h"

// Writes the timeline, and the history too if `teaches`.
void job_record(const JobContext *context, int status, bool teaches);
