// What a compile's flags say about storing its whole result.
#pragma once

#include "nvcc/flags.h"

// Every flag as a word of its own, with @files and -Xcompiler lists opened.
Words flags_of_compiler(Words command);
Words flags_of_nvcc(const NvccOptions *options);

// Why a trace would not show all that matters, or null.
const char *flags_obstacle(Words flags);
// Whether the object records the working folder.
bool flags_record_folder(Words flags);
// The value of -MF, else the name that -MD implies, else null.
const char *flags_depfile(Words flags, const char *object);
bool flags_ask_for_own_gpu(Words flags);
