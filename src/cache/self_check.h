// Shows, on a few tiny kernels, that this toolkit's cicc behaves as the IR key assumes.
#pragma once

#include "cache/lookup.h"

// Runs once for each toolkit and set of flags, when an IR key is first about to be used.
bool self_check_passes(const Lookup *lookup);
