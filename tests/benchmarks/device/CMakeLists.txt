# Programs that time the probe's figures, and other features, beside their peers. They need a GPU.
cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "")
project(device_benchmarks LANGUAGES CXX CUDA)
include(../../../cmake/ForgeParallel.cmake)
find_package(CUDAToolkit REQUIRED)
include_directories(../../../samples/streaming)

add_executable(probe_peers probe_peers.cu)
target_link_libraries(probe_peers PRIVATE CUDA::cublas)
forge_parallel_probe(TARGET probe_peers)

add_executable(bounds_cost bounds_cost.cu)
