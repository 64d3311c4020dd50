// How much device debug info a file gets.
#pragma once

#include "config/settings.h"

// min(limit, max(request, floor)). The request and the limit may be UNSET.
DebugInfo debug_info_level(DebugInfo floor, long request, long limit);
// nvcc's flag for the level, or "".
const char *debug_info_flag(DebugInfo level);

// make sees a changed flag, but not a changed launcher. So under make the limit is also a flag that
// starts like this, and that the launcher removes.
#define DEBUG_LIMIT_MARK "-DFORGE_DEBUG_LIMIT="
