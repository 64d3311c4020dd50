// nvcc has no flag that undoes -G, and warns if -lineinfo is there too. So a target that sets such
// flags itself gets "forge-parallel limit-debug LEVEL" in front of nvcc, in either mode.
#pragma once

#include "base/text.h"

// `arguments` are LEVEL and then the command. Returns the command, with at most one such flag.
Words limit_debug_info(char **arguments);
