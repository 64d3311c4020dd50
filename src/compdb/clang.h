// Says an nvcc command in clang's words. nvcc is asked what it gives the host compiler, and the
// host compiler what that does.
#pragma once

#include "base/json.h"
#include "nvcc/flags.h"

// `answers` is an object that gains a member for each new question, so that none is asked twice.
// `folder` is where the command runs.
Words clang_command(json_t *answers, const char *nvcc, const NvccOptions *options, const char *file,
                    const char *folder);

// The command's own macros, include folders and forced includes.
Words clang_lists(const NvccOptions *options);
