// One call of nvcc: its arguments together with NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
#pragma once

#include "nvcc/flags.h"

// Options files are looked for in `folder`, or with null in the working folder.
NvccOptions nvcc_call_options(char *const *arguments, const char *folder);

// A copy, with the options removed whose role is in `roles`, a set of 1 << role.
NvccOptions nvcc_call_without(const NvccOptions *options, unsigned roles);

// The arguments that give nvcc these options, after some were removed or changed. The two variables
// are changed in this process's environment. An options file is never changed: nvcc is given a copy
// in `folder`, with every other option spelled as it was.
Words nvcc_call_write(const NvccOptions *options, const char *folder);

// How many architectures could be compiled side by side.
long nvcc_call_width(const NvccOptions *options);
