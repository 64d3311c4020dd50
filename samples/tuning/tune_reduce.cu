#include "data.cuh"
#include "kernels.cuh"

#include <forge/tune.h>

// The tuner defines the parameters. These values are for an editor.
#ifndef THREADS
enum { THREADS = 256, LOADS = 4, WAVES = 4 };
#endif

void forge_tune(size_t size) {
    Floats in(size), total(1);
    while (forge_tune_again())
        reduce<THREADS, LOADS, WAVES>(in.data, size, total.data);
    forge_tune_check(is_sum(total, size));
}
