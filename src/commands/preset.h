// Build presets, as cmake-presets(7) describes them. CMake checks the files and says which presets
// can be used, but has no command that tells a preset's folder or options.
#pragma once

#include "base/json.h"

// The working folder's preset of this name, with what it inherits, its macros expanded, and its
// configure preset's "binaryDir". Sets its variables. Exits with a usage error if there is none.
json_t *preset_enter(const char *name);
