// Each function takes host data, works on the GPU, and throws if CUDA reports an error.
#pragma once

#include <vector>

bool have_gpu();
std::vector<unsigned> sorted(const std::vector<unsigned> &keys);
double sum_of_squares(const std::vector<float> &values);
// The product of two square matrices, once for each tile shape.
std::vector<std::vector<float>> products(const std::vector<float> &a, const std::vector<float> &b,
                                         int size);
