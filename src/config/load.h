// Layers the settings: defaults, forge.json, CMake, the environment.
#pragma once

#include "config/project.h"
#include "config/settings.h"

// A launcher is quiet: a warning would be repeated for every file.
typedef enum { LOAD_QUIETLY, LOAD_WITH_WARNINGS } LoadStyle;

Settings settings_load(const Project *project, LoadStyle style);

// Where the cache and the history are kept. A chosen cache.dir may hold the user's own files, so
// this is a folder inside it.
const char *settings_cache_dir(const Settings *settings, const Project *project);
// What tells this project from others in that folder: its source folder, or its name where
// cache.base_dir makes checkouts one.
const char *settings_project_name(const Settings *settings, const Project *project);
// Where release 0.1 kept them. Its history is still read, and nothing there is changed.
const char *settings_released_cache_dir(const Settings *settings, const Project *project);
