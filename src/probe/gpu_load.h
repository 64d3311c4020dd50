// Whether another program is running kernels on a GPU, as the driver's NVML library reports it.
#pragma once

// `uuid` is from the CUDA driver. Nothing of ours may have run on the device since `quiet_since`,
// or still hold a context on it. A true answer can take two seconds. Where NVML is missing or will
// not say, as under MIG, the answer is false.
bool gpu_is_busy(const char *uuid, double quiet_since);
