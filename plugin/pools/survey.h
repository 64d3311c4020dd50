// Reads the files that CMake generated, to find the commands that the ledger cannot hold back:
// custom commands, sub-builds, and everything in a tree without the launcher.
#pragma once

#include "config/project.h"

#include <limits.h>

#define ANY_NUMBER LONG_MAX

typedef struct {
    long unheld; // the most of them that a wide -j would run at once
    bool has_launchers;
    const char *regeneration; // the target that only brings these files up to date, or null
    Words manifests;          // under Ninja
} Survey;

// `config` is the configuration that was asked for, or null.
Survey survey_ninja(const Project *project, const char *config);
// Whether a step of this build makes the file that `text` starts with.
bool survey_ninja_makes(const Survey *survey, const char *text);

// Unless `names_targets`, only what the default target needs counts.
Survey survey_make(const Project *project, bool names_targets);

// Whether a line of either tool runs the launcher, or the helper's own step.
bool survey_is_held(const Project *project, const char *command);
