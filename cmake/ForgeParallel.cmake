# ForgeParallel: include(ForgeParallel) anywhere in a project, or pass this file as
# CMAKE_PROJECT_INCLUDE. It takes effect on every target, at the end of the configure.
include_guard(GLOBAL)

if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "ForgeParallel needs CMake 4.4 or later; this is ${CMAKE_VERSION}")
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 4.4)

include("${CMAKE_CURRENT_LIST_DIR}/internal/helper.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/internal/describe.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/internal/apply.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/internal/debug_info.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/internal/headers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/forge_parallel_rule.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/forge_parallel_probe.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/forge_parallel_tune.cmake")

_forge_parallel_start()

cmake_policy(POP)
