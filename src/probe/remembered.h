// Each user's measured devices, under ~/.cache. Without a usable home folder nothing is kept.
#pragma once

#include "base/hash.h"
#include "base/json.h"

// The start of a key. It changes whenever the way of measuring does.
Hash remembered_key();
// A whole profile, or null.
json_t *remembered_profile(Hash key);
// Does nothing unless every device was measured.
void remember_profile(Hash key, const json_t *profile);
