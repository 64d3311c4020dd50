// Reuse of PTX. The cheapest test comes first: the same tokens, then a proof that an edit changed
// nothing, then the IR key.
//
// A first compile computes no IR key, which would slow a cold build. It stores its input, and the
// key is computed beside the new one when the file is next compiled.
#pragma once

#include "cache/lookup.h"

Outcome cicc_reuse_or_run(const Lookup *lookup);
