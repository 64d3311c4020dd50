// Turns a build's timeline into the report's JSON, which every other form is drawn from.
#pragma once

#include "base/json.h"

enum { REPORT_FORMAT = 1 };

// {"version", "totals", "files", "stages", "architectures", "critical_path", "cache",
// "suggestions"} Files are the slowest first. The records' runs become part of the report.
json_t *analyse(const json_t *records);
