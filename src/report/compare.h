// One report against an earlier one.
#pragma once

#include "report/analysis.h"
#include "report/table.h"

// Describes the changes. True if a total grew by more than `percent`.
bool report_regressed(const Report *report, const char *earlier_path, double percent, Sheet sheet);
