// Rewrites CMake's compile_commands.json.
#pragma once

#include "config/project.h"

typedef enum { FOR_CLANG, FOR_NVCC } DatabaseStyle;

// Returns the path written. On any fault it exits, and leaves the last output as it was.
const char *database_convert(const Project *project, DatabaseStyle style);
