// Settings that are allowed, but are unlikely to be what was meant.
#pragma once

#include "config/project.h"
#include "config/settings.h"

// A line for each FORGE_ variable of the environment that has no effect.
Words unknown_variables(void);
// Warns of those, of CMake variables that look mistyped, and of a budget above the machine's.
void settings_warn(const Settings *settings, const Project *project);
