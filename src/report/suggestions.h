// What would make the build shorter, and by about how much.
#pragma once

#include "report/totals.h"

// An array of {"text", "saves_seconds"}, from the report's sums.
json_t *suggest(const Totals *totals, json_t *report);
