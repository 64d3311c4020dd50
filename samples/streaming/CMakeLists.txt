cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The GPUs to build for, if none is measured")
set(CMAKE_CUDA_STANDARD 20)
project(streaming LANGUAGES CUDA)

# In a project of your own: find_package(ForgeParallel REQUIRED)
include(../../cmake/ForgeParallel.cmake)

add_executable(streaming main.cu)
forge_parallel_probe(TARGET streaming)
if(FORGE_CUDA_ARCHITECTURES)
  set_property(TARGET streaming PROPERTY CUDA_ARCHITECTURES ${FORGE_CUDA_ARCHITECTURES})
endif()
