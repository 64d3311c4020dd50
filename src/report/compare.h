// One report against an earlier one.
#pragma once

#include "base/json.h"

// Describes the changes on `stream`. True if a total grew by more than `percent`.
bool report_regressed(const json_t *report, const char *earlier_path, double percent, FILE *stream);
