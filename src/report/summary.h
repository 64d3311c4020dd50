// The lines that end forge-parallel build.
#pragma once

#include "history/timeline.h"

// `timeline` has the build's own records, and is closed afterwards.
void summary_print(Timeline timeline, double seconds, bool has_failed);
