// Runs the tuned kernels, with CUB's reduction beside them.
#include "../streaming/scale.cuh"
#include "data.cuh"
#include "kernels.cuh"

#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <reduce_tuned.h>
#include <transpose_tuned.h>

static bool report(const char *name, double seconds, bool is_right) {
    std::printf("%-20s %7.1f us  %s\n", name, seconds * 1e6, is_right ? "right" : "WRONG");
    return is_right;
}

int main() {
    const size_t count = size_t(1) << 28;
    Floats in(count), out(count), total(1);
    if (!in.data || !out.data) {
        std::printf("Built (%s), but there is no GPU with room to run on.\n",
                    REDUCE_TUNED ? "tuned" : "untuned");
        return 0;
    }
#define REDUCE(...) reduce<__VA_ARGS__>(in.data, count, total.data)
#define TRANSPOSE(...) transpose<__VA_ARGS__>(in.data, out.data, count)
    double seconds = best_seconds([&] { REDUCE_DISPATCH(count, REDUCE); });
    bool all_right = report("tuned reduction", seconds, is_sum(total, count));

    size_t scratch_bytes = count;
    seconds = best_seconds(
        [&] { cub::DeviceReduce::Sum(out.data, scratch_bytes, in.data, total.data, int(count)); });
    all_right &= report("CUB DeviceReduce", seconds, is_sum(total, count));

    seconds = best_seconds([&] { TRANSPOSE_DISPATCH(count, TRANSPOSE); });
    all_right &= report("tuned transpose", seconds, is_transposed(out, count));
    return all_right ? 0 : 1;
}
