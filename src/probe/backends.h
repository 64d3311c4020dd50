// Each returns an array of measured devices, or exits with the reason. They run in a process of
// their own (see probe.h). A device that this user has measured before is not measured again.
#pragma once

#include "base/json.h"

json_t *measure_gpus(const char *nvcc, bool refresh);
json_t *measure_cpu(long workers, bool refresh);
