// What the compilation and profiling loggers say about a finished job.
#pragma once

#include "job/job.h"

void job_log(const JobContext *context, Words command, int status, int streams_of);
