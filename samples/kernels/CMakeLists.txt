cmake_minimum_required(VERSION 4.4)
set(CMAKE_CUDA_ARCHITECTURES 75 80 86 90 CACHE STRING "The GPUs to build for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(kernels LANGUAGES CXX CUDA)

# In a project of your own: find_package(ForgeParallel REQUIRED)
include(../../cmake/ForgeParallel.cmake)

add_executable(kernels main.cpp gemm.cu sort.cu statistics.cu)
target_compile_features(kernels PRIVATE cxx_std_23 cuda_std_20)
