// Reuse for the stages whose outputs follow from one key.
#pragma once

#include "cache/lookup.h"

// ptxas and fatbinary: keyed on the bytes of their inputs.
Outcome plain_stage_reuse_or_run(const Lookup *lookup);

// The host compile: keyed on its text, and on all that its directives bring in.
Outcome host_stage_reuse_or_run(const Lookup *lookup);
