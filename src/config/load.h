// Layers the settings: defaults, forge.json, CMake, the environment.
#pragma once

#include "config/project.h"
#include "config/settings.h"

// A launcher is quiet: a warning would be repeated for every file.
typedef enum { LOAD_QUIETLY, LOAD_WITH_WARNINGS } LoadStyle;

Settings settings_load(const Project *project, LoadStyle style);

// Where the cache and the history are kept.
const char *settings_cache_dir(const Settings *settings, const Project *project);
