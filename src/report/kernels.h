// The largest kernels of a file: noted as it is compiled, and named for people in the report.
#pragma once

#include "base/json.h"

typedef enum { NAMES_FULL, NAMES_SHORT, NAMES_BALANCED } NameStyle;

// A line of "bytes symbol" for each function in the cubin; nothing if it is not a whole ELF file.
Bytes kernels_in_cubin(Bytes cubin);
// From such lines: the few largest, as an array of {"bytes", "name"}.
json_t *kernels_largest(const char *lines);

// `name` is demangled, without parameters. For ns::Gemm<float, ns::Tile<64, 8>>, short is "Gemm"
// and balanced is "Gemm | float | Tile | 64 | 8".
char *kernel_name_in_style(const char *name, NameStyle style);
// Keeps the kernels of the first few files only, and demangles their names.
void kernels_present(json_t *files, NameStyle style);
