// The build tree's log of what ran and when: one line of JSON for each object.
#pragma once

#include "base/json.h"
#include "config/project.h"

#include <stdint.h>

// Adds the format version, and which run of the build tool this is.
void timeline_append(const Project *project, json_t *record);

// The lines of the latest build.
Words timeline_last_build(const Project *project);
// NULL if the line was cut short, or is of another version.
json_t *timeline_parse(const char *line);
// It changes whenever a record is added.
uint64_t timeline_size(const Project *project);
// The latest record of this source, or NULL.
json_t *timeline_last_of(const Project *project, const char *source);
