// Gets one command's result: from the cache, from nvcc with our stand-ins, or by running it
// untouched.
#pragma once

#include "host/child.h"
#include "job/job.h"
#include "launch/ccache.h"

typedef struct {
    LaunchRequest request;
    Words words;
    size_t compiler; // where it is, after any other launchers; or the word count
    bool is_nvcc;
} Launch;

// Begins the context's job too.
Outcome compile_run(JobContext *context, Launch launch);
