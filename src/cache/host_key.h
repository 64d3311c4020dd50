// The key of nvcc's last stage, the host compile.
#pragma once

#include "cache/lookup.h"

// NULL, or a constant text that says why there is no key.
const char *host_key(const Lookup *lookup, Hash *key);
