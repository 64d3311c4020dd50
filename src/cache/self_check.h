// Shows, on a few tiny kernels, that this toolkit's cicc behaves as the keys assume.
#pragma once

#include "cache/lookup.h"

// Runs once for each toolkit and cache, when a result is first about to be reused.
bool self_check_passes(const Lookup *lookup);
