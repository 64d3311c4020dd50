// Runs a build tool: shows progress between its lines, and calls queued work off after a failure.
#pragma once

#include "config/settings.h"
#include "pools/survey.h"
#include "report/progress.h"

typedef struct {
    Progress progress; // none is shown while its thread count is 0
    bool is_ninja;
    const Survey *survey; // tells Ninja's own failures from quoted ones; or null
    long failures_left;   // before queued work is called off; 0 for never
    uint64_t recorded_before;
} Supervisor;

#define NINJA_NAMES "ninja "

// Makes this process the supervisor of all that it starts, and of the project's progress.
Supervisor supervisor_start(const Project *project);
// Has these programs handed to the helper, wherever the build calls them. See nvcc/compilers.h.
void supervisor_intercept(const Project *project, const char *names);
// These return its wait status. Lines that are just `noise` are left out.
int supervisor_run(Supervisor *supervisor, Words words, const char *noise);
// The command keeps this process's streams, and from here on ours go to standard error.
int supervisor_run_aside(Supervisor *supervisor, Words words);
// The widest -j that this machine has room for.
long supervisor_wide_window(const Settings *settings);
void supervisor_summarise(const Supervisor *supervisor, const Project *project, int status);
