// The project's targets, as the CMake module listed them in forge/targets.txt.
#pragma once

#include "config/project.h"

typedef struct {
    const char *path; // absolute
    const char *name; // as rules see it
    bool is_heavy;
    long threads; // the N of a fixed --threads=N, or 0
} Source;

// Each property is as the project set it, or "".
typedef struct {
    const char *name, *compile_launcher, *link_launcher, *compile_pool, *link_pool;
    const char *exports_commands, *debug_info;
    Source *sources;
    size_t source_count;
} Target;

typedef struct {
    Target *items;
    size_t count;
    Source *sources; // of all targets, one after another
    size_t source_count;
} Targets;

// Only targets that compile something, with only the sources that are compiled.
Targets targets_read(const Project *project);
