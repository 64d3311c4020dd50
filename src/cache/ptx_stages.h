// Reuse for ptxas and fatbinary, which are keyed on the bytes of their inputs.
#pragma once

#include "cache/lookup.h"

Outcome ptx_stage_reuse_or_run(const Lookup *lookup);
