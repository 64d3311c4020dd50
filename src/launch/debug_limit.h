// nvcc has no flag that undoes -G, and warns if -lineinfo is there too. So a target that any
// debug setting applies to gets "forge-parallel limit-debug LEVEL" in front of nvcc, in either
// mode.
#pragma once

#include "base/text.h"

// Returns the command with at most one such flag, counting those in options files and in
// NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS. The request and the limit may be UNSET.
Words settle_debug_info(Words original, long request, long limit);
// The same, where `arguments` are LEVEL and then the command.
Words limit_debug_info(char **arguments);
