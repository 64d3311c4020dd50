// Says an nvcc command in clang's words. nvcc is asked what it gives the host compiler, and the
// host compiler what that does.
#pragma once

#include "base/json.h"
#include "config/project.h"
#include "nvcc/flags.h"

typedef struct {
    json_t *answers;     // gains a member for each new question, so that none is asked twice
    const char *dialect; // the path of a header that every command includes
} Translator;

Translator translator_start(const Project *project);

// `folder` is where the command runs.
Words clang_command(Translator translator, const char *nvcc, const NvccOptions *options,
                    const char *file, const char *folder);

// The command's own macros, include folders and forced includes.
Words clang_lists(const NvccOptions *options);
