// What the host compiler shows of itself and of a set of flags, whether or not clang knows them.
#pragma once

#include "base/text.h"

// Clang's flags for the same target, system headers and predefined macros. The `shared` flags are
// ones that clang gets too, so the macros that they set are left to it.
Words host_answer(const char *compiler, Words shared, Words flags, const char *folder);
