#include "data.cuh"
#include "kernels.cuh"

#include <forge/tune.h>

void forge_tune(size_t size) {
    Floats in(size), out(size);
    while (forge_tune_again())
        transpose<TILE, ROWS, PADDING, DOWNWARDS>(in.data, out.data, size);
    forge_tune_check(is_transposed(out, size));
}
