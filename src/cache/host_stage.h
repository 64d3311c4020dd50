// Reuse for nvcc's last stage, the host compile.
#pragma once

#include "cache/lookup.h"

// In the job's folder: the host compile's own list of inputs, as in inputs.h.
extern const char HOST_INPUTS[];

Outcome host_stage_reuse_or_run(const Lookup *lookup);
