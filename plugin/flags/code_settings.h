// The settings that change the code. They become flags and headers at configure time, where the
// build tool sees them and rebuilds just what they affect.
#pragma once

#include "config/settings.h"
#include "pools/targets.h"

// Writes the headers, and returns the CMake commands that add the flags.
Bytes apply_code_settings(const Project *project, const Settings *settings, Targets targets);
