// What would make the build shorter, and by about how much. Each rests on what the build measured.
#pragma once

#include "report/totals.h"

// An array of {"text", "saves_seconds"}, the best first. `architectures` has the "seconds" of each.
json_t *suggest(const Totals *totals, json_t *architectures);
