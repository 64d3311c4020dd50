// A profile as a header, and as CMake variables of the same names.
#pragma once

#include "base/json.h"

// `device` is the one of the profile that the plain names describe.
Bytes baked_header(const json_t *profile, const json_t *device);
Bytes baked_cmake(const json_t *profile, const json_t *device);
