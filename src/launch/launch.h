// The launcher that CMake puts in front of every compile and link.
#pragma once

#include "job/job.h"
#include "launch/ccache.h"

// BUILD_DIR SOURCE OBJECT COMMAND... Files given as "-" are read from the command.
[[noreturn]] void launch_compile(char **arguments);
// BUILD_DIR OUTPUT COMMAND...
[[noreturn]] void launch_link(char **arguments);

// Returns only if this process was not started by ccache, on a miss.
void launch_if_behind_ccache(char **arguments);

// The project and the settings of a request, without a job yet.
JobContext launch_context(const LaunchRequest *request);
[[noreturn]] void launch_job(JobContext context, const LaunchRequest *request, Words command);
