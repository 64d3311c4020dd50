#include "data.cuh"
#include "kernels.cuh"

#include <forge/tune.h>

void forge_tune(size_t size) {
    Floats in(size), total(1);
    while (forge_tune_again())
        reduce<THREADS, LOADS, WAVES>(in.data, size, total.data);
    forge_tune_check(is_sum(total, size));
}
