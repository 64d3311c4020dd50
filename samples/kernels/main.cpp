// Runs each kernel and compares it with the CPU. The data are small integers, so sums are exact.
#include "kernels.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>

static bool report(const char *name, bool is_right) {
    std::printf("%-16s %s\n", name, is_right ? "right" : "WRONG");
    return is_right;
}

int main() {
    if (!have_gpu()) {
        std::puts("Built, but there is no GPU here to run on.");
        return 0;
    }
    constexpr int size = 200;
    std::mt19937 random(1);
    std::vector<unsigned> keys(size * size);
    std::vector<float> a(size * size), b(size * size), product(size * size);
    for (int i = 0; i < size * size; i++) {
        keys[i] = unsigned(random());
        a[i] = float(random() % 8);
        b[i] = float(random() % 8);
    }
    for (int i = 0; i < size * size; i++)
        for (int k = 0; k < size; k++)
            product[i] += a[i / size * size + k] * b[k * size + i % size];
    std::vector<unsigned> in_order = keys;
    std::sort(in_order.begin(), in_order.end());
    const auto results = products(a, b, size);

    bool all_right = report("CUB sort", sorted(keys) == in_order);
    all_right &= report("Thrust sum", sum_of_squares(a) ==
                                          std::inner_product(a.begin(), a.end(), a.begin(), 0.0));
    all_right &= report("matrix products", std::count(results.begin(), results.end(), product) ==
                                               long(results.size()));
    return all_right ? 0 : 1;
}
