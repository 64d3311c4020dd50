// The build tree's log of what ran and when: one line of JSON for each object.
#pragma once

#include "base/json.h"
#include "config/project.h"

// Adds the format version, and which run of the build tool this is.
void timeline_append(const Project *project, json_t *record);

// An array of the records of the latest build that began at or after `since` (see clock_now).
json_t *timeline_last_build(const Project *project, double since);
// The latest record of this source, or NULL.
json_t *timeline_last_of(const Project *project, const char *source);
