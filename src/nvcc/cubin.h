// The sizes of the kernels in what ptxas wrote.
#pragma once

#include "base/json.h"

// A line of "bytes symbol" for each function in the cubin; nothing if it is not a whole ELF file.
Bytes kernels_in_cubin(Bytes cubin);
// From such lines: the few largest, as an array of {"bytes", "name"}.
json_t *kernels_largest(const char *lines);
