// The build tree's log of what ran and when: one line of JSON for each object.
#pragma once

#include "base/json.h"
#include "config/project.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    FILE *file;
    off_t offset;
    size_t size;
} RecordPlace;

// Where some records are, oldest first. A large build's would not all fit in memory.
typedef struct {
    FILE *files[2];
    RecordPlace *places;
    size_t count, capacity;
} Timeline;

// As project_choose, but a folder in which a build ran without the module counts too. Where there
// are both, it is the one that was built last.
Project timeline_choose_project(const char *folder);
// Makes all that this process starts one build, however many build tools that runs.
void timeline_gather_build();
// Adds the format version, and which run of the build tool this is.
void timeline_append(const Project *project, json_t *record);

Timeline timeline_last_build(const Project *project);
// Null if the record was cut short, or is of another version.
json_t *timeline_read(RecordPlace place);
void timeline_close(const Timeline *timeline);
// It changes whenever a record is added.
uint64_t timeline_size(const Project *project);
// The latest record of this source, or null.
json_t *timeline_last_of(const Project *project, const char *source);
// The latest record of a source of this name in any folder, or null.
json_t *timeline_last_named(const Project *project, const char *name);
