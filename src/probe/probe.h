// Gets a profile: the saved one if the settings name one, else a measured one, else one that is
// marked as not measured and says why.
#pragma once

#include "config/project.h"
#include "config/settings.h"

typedef struct {
    bool of_cpu, refresh;
    bool needs_no_figures; // a CPU is then only described
    const char *nvcc;      // or null for the project's, else the one on the PATH
} ProbeRequest;

// Measures in another process, which may crash or hang without harm. Exits if a GPU is asked for
// and the saved profile is of a CPU.
json_t *probe_profile(const Project *project, const Settings *settings, ProbeRequest request);

// Whether other work is running on the first GPU now. Also asked in another process.
bool probe_gpu_is_busy(const Settings *settings);
