// One call of nvcc: its arguments together with NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
#pragma once

#include "nvcc/flags.h"

NvccOptions nvcc_call_options(char *const *arguments);

// Whether every option with this role is somewhere that nvcc_call_without can edit.
bool nvcc_call_can_remove(const NvccOptions *options, FlagRole role);

// The arguments less the options whose role is in `roles`, a set of 1 << role. Removes them from
// this process's environment too.
Words nvcc_call_without(const NvccOptions *options, unsigned roles);

// How many architectures could be compiled side by side.
long nvcc_call_width(const NvccOptions *options);
