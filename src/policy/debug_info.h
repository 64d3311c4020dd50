// How much device debug info a file gets.
#pragma once

#include "config/settings.h"

// min(limit, max(request, floor)). The request and the limit may be UNSET.
DebugInfo debug_info_level(DebugInfo floor, long request, long limit);
// nvcc's flag for the level, or "".
const char *debug_info_flag(DebugInfo level);
