// Gets a profile: the saved one if the settings name one, else a measured one, else one that is
// marked as not measured and says why.
#pragma once

#include "config/project.h"
#include "config/settings.h"

typedef struct {
    bool of_cpu, refresh;
    const char *nvcc; // or NULL for the project's, else the one on the PATH
} ProbeRequest;

// Measures in another process, which may crash or hang without harm.
json_t *probe_profile(const Project *project, const Settings *settings, ProbeRequest request);
