// What a toolkit's nvcc.profile sets. With these variables and -noprof, nvcc behaves as before,
// but looks for its tools where we say.
#pragma once

#include "nvcc/flags.h"

typedef struct {
    Words variables;           // "NAME=value", in the order that nvcc sets them
    const char *host_compiler; // as nvcc calls it: a path, or a name to find on its PATH
    bool has_random_seed;      // from 12.9
    bool splits_stages;        // the oldest on which cache/splitting.h has been checked is 12.9
} Toolkit;

// Asks nvcc once, and keeps the answer under `folder`. False if this nvcc is not understood.
bool toolkit_describe(const char *nvcc, const NvccOptions *options, const char *folder,
                      Toolkit *toolkit);

// The value that the toolkit gives the variable, or null.
const char *toolkit_variable(const Toolkit *toolkit, const char *name);
// False if another program stands between that name and the toolkit's nvcc.
bool toolkit_is_called_directly(const Toolkit *toolkit, const char *nvcc);
// The real program behind cicc, ptxas, the host compiler and so on; or null.
const char *toolkit_tool(const Toolkit *toolkit, const char *name);
