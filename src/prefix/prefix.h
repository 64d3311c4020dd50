// The helper in front of a compiler that no build system has told us about: "forge-parallel nvcc
// ...", a link named nvcc, or a compiler that was intercepted.
#pragma once

#include "base/text.h"

// The name of a link to the helper in a build tree's forge folder, for its custom commands.
#define TREE_PREFIX_NAME "prefix"

// Returns only if this process was not started in one of the first two ways.
void prefix_run_if_called(char **arguments);
// `command` starts with the compiler, or with another launcher.
[[noreturn]] void prefix_run(Words command);
// Whether the ledger will hold this command back, when compilers are intercepted.
bool prefix_holds_back(Words command);
