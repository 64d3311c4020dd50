#include "policy/debug_info.h"

#include "base/units.h"

DebugInfo debug_info_level(DebugInfo floor, long request, long limit) {
    return (DebugInfo)MIN(limit == UNSET ? DEBUG_FULL : limit, MAX(request, (long)floor));
}

const char *debug_info_flag(DebugInfo level) {
    return level == DEBUG_FULL ? "-G" : level == DEBUG_LINE_TABLES ? "-lineinfo" : "";
}
