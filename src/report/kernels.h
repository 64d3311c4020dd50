// The largest kernels of a file: named for people in the report.
#pragma once

#include "base/json.h"

typedef enum { NAMES_FULL, NAMES_SHORT, NAMES_BALANCED } NameStyle;

// `name` is demangled, without parameters. For ns::Gemm<float, ns::Tile<64, 8>>, short is "Gemm"
// and balanced is "Gemm | float | Tile | 64 | 8".
char *kernel_name_in_style(const char *name, NameStyle style);
// Rewrites the "name" of each.
void kernels_demangle(json_t *kernels, NameStyle style);
