// Each returns an array of measured devices, or exits with the reason. They run in a process of
// their own (see probe.h). A device that this user has measured before is not measured again,
// and one that is busy is only described.
#pragma once

#include "base/json.h"

json_t *measure_gpus(const char *nvcc, bool refresh);
json_t *measure_cpu(long workers, bool refresh);

// The device alone, not measured. This one is safe in any process.
json_t *describe_cpu(long workers);
bool first_gpu_is_busy();
