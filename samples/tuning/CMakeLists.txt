cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to build for")
set(CMAKE_CUDA_STANDARD 20)
project(tuning LANGUAGES CUDA)

# In a project of your own: find_package(ForgeParallel REQUIRED)
include(../../cmake/ForgeParallel.cmake)

add_executable(tuning main.cu)

forge_parallel_tune(
  TARGET tuning
  NAME reduce
  SOURCE tune_reduce.cu
  PARAMETERS THREADS=128,256,512,1024 LOADS=1,2,4,8 WAVES=1,4,16
  SIZES 268435456
  BYTES_PER_ITEM 4
  MEMORY_THRESHOLD 0.955)

forge_parallel_tune(
  TARGET tuning
  NAME transpose
  SOURCE tune_transpose.cu
  PARAMETERS TILE=16,32,64 ROWS=2,4,8,16 PADDING=0,1 DOWNWARDS=0,1
  SIZES 268435456
  BYTES_PER_ITEM 8
  MEMORY_THRESHOLD 0.88)
