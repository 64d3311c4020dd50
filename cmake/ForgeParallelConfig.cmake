# The entry point for find_package(ForgeParallel).
include("${CMAKE_CURRENT_LIST_DIR}/ForgeParallel.cmake")
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
