# A project of real CUDA files in any proportions, for the benchmarks.
cmake_minimum_required(VERSION 4.4)
set(CMAKE_CUDA_STANDARD 20)
project(mix LANGUAGES CUDA)

set(SLOW 1 CACHE STRING "Files that spend long in the optimiser")
set(HUNGRY 0 CACHE STRING "Files whose device compile takes gigabytes")
set(HUNGRY_DEPTH 16 CACHE STRING "16 takes about 1.5 GiB, and each step doubles that")
set(LIGHT 2 CACHE STRING "Files with one small kernel")

set(sources "")
function(add_files kind first last)
  if(first GREATER last)
    return()
  endif()
  foreach(INDEX RANGE ${first} ${last})
    configure_file(${kind}.cu.in ${kind}_${INDEX}.cu @ONLY)
    list(APPEND sources "${PROJECT_BINARY_DIR}/${kind}_${INDEX}.cu")
  endforeach()
  set(sources "${sources}" PARENT_SCOPE)
endfunction()

# The large files stand together in the middle, as the instances of one template do in a listing.
math(EXPR half "${LIGHT} / 2")
set(LISTED_FIRST ${half} CACHE STRING "How many light files come before the large ones")
math(EXPR next "${LISTED_FIRST} + 1")
add_files(light 1 ${LISTED_FIRST})
add_files(slow 1 ${SLOW})
add_files(hungry 1 ${HUNGRY})
add_files(light ${next} ${LIGHT})

add_library(mix OBJECT ${sources})
target_include_directories(mix PRIVATE ../../../samples/kernels)
