// What nvcc says that it would do with a set of flags.
#pragma once

#include "nvcc/toolkit.h"

typedef struct {
    Toolkit toolkit;
    Words host_flags;         // all that the host compiler gets for preprocessing, less the files
    const char *architecture; // the oldest, such as "90a"; or null
    const char *refusal;      // nvcc's message, if it gave no answer
} NvccAnswer;

// nvcc and the options that are worth asking about. The rest differ from file to file, or are
// lists of macros and paths, so a large project has few distinct questions.
Words nvcc_question(const char *nvcc, const NvccOptions *options, const char *file,
                    const char *folder);

NvccAnswer nvcc_answer(Words question, const char *folder);
