// What explain says of one source file.
#pragma once

#include "base/json.h"
#include "config/load.h"

typedef struct {
    const char *name; // as rules see it
    json_t *record;   // of its last compile, or null
} KnownFile;

// `path` is from the working folder, or a name as the report gives it. Exits with a usage error if
// the build does not compile such a file.
KnownFile file_find(const Project *project, const char *path);
// One sentence: what became of it last time.
const char *file_answer(KnownFile file, const Project *project, const Settings *settings);
// That, and why, its rule, and its stages.
void file_explain(KnownFile file, const Project *project, const Settings *settings);
