#include "kernels.h"

#include <thrust/device_vector.h>
#include <thrust/inner_product.h>

double sum_of_squares(const std::vector<float> &values) {
    const thrust::device_vector<float> device(values.begin(), values.end());
    return thrust::inner_product(device.begin(), device.end(), device.begin(), 0.0);
}
