// The lines that end forge-parallel build.
#pragma once

#include "base/text.h"

// `lines` are the build's own, from the timeline.
void summary_print(Words lines, double seconds, bool has_failed);
