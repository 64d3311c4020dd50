// How many threads a build, and one nvcc call, may use.
#pragma once

#include "config/settings.h"

typedef struct {
    long count;
    const char *reason;
} ThreadBudget;

ThreadBudget thread_budget(const Settings *settings, long available_cpus);

// The N of a file's --threads=N in dynamic mode, or 0 for no flag. `rule` may be null.
long threads_for_file(const Rule *rule, long architectures, long budget);
