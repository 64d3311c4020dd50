// Settings that are allowed, but are unlikely to be what was meant.
#pragma once

#include "config/project.h"
#include "config/settings.h"

// Warns of FORGE_ variables that have no effect, and of a budget above the machine's.
void settings_warn(const Settings *settings, const Project *project);
// For a launcher: of those in the environment, unless another of its build has done so.
void warn_once_in_build(const Project *project);
// Warns if they are more than the CPUs. `origin` is what asked for them.
void warn_of_threads(long threads, const char *origin);
