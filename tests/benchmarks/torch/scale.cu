#include <torch/extension.h>

__global__ void scale(float *values, int count) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] *= 2.0f;
}

void scale_in_place(torch::Tensor values) {
    int count = static_cast<int>(values.numel());
    scale<<<(count + 255) / 256, 256>>>(values.data_ptr<float>(), count);
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
    module.def("scale_in_place", &scale_in_place);
}
