#include "data.cuh"
#include "kernels.cuh"

#include <forge/tune.h>

// The tuner defines the parameters. These values are for an editor.
#ifndef TILE
enum { TILE = 32, ROWS = 8, PADDING = 1, DOWNWARDS = 0 };
#endif

void forge_tune(size_t size) {
    Floats in(size), out(size);
    while (forge_tune_again())
        transpose<TILE, ROWS, PADDING, DOWNWARDS>(in.data, out.data, size);
    forge_tune_check(is_transposed(out, size));
}
