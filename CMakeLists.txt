cmake_minimum_required(VERSION 4.4)

# Under add_subdirectory or FetchContent, this is only the module. It builds the helper apart, for
# the host, so that nothing is added to the parent's targets.
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/ForgeParallelConfig.cmake)
  set(CMAKE_MODULE_PATH "${CMAKE_MODULE_PATH}" PARENT_SCOPE)
  return()
endif()

project(ForgeParallel VERSION 0.1.0 LANGUAGES C)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL
                                                     22))
  message(
    FATAL_ERROR "ForgeParallel is built with GCC 16 or Clang 22, or later. ${CMAKE_C_COMPILER} is "
                "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}; name another in CC.")
endif()

option(FORGE_BUILD_TESTS "Build the tests" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Makes the target Found::<name>. An empty `library` is for one that is only a header. The static
# form comes first, so that the helper starts quickly and runs wherever it is copied.
function(require_library name header library package)
  find_path(${name}_INCLUDE_DIR ${header})
  if(library)
    find_library(${name}_LIBRARY NAMES lib${library}.a ${library})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (library AND NOT ${name}_LIBRARY))
    message(SEND_ERROR "${name} is missing. On Debian or Ubuntu:\n apt-get install ${package}")
  endif()
  add_library(Found::${name} INTERFACE IMPORTED GLOBAL)
  if(${name}_INCLUDE_DIR)
    target_include_directories(Found::${name} INTERFACE "${${name}_INCLUDE_DIR}")
  endif()
  if(${name}_LIBRARY)
    target_link_libraries(Found::${name} INTERFACE "${${name}_LIBRARY}")
  endif()
endfunction()

find_package(Threads REQUIRED)
require_library(jansson jansson.h jansson libjansson-dev)
require_library(xxHash xxhash.h "" libxxhash-dev)
require_library(zstd zstd.h zstd libzstd-dev)

string(REGEX REPLACE "([][*?])" "[\\1]" top_pattern "${PROJECT_SOURCE_DIR}")
file(GLOB core_sources CONFIGURE_DEPENDS "${top_pattern}/src/*/*.c" "${top_pattern}/plugin/*/*.c")
list(FILTER core_sources EXCLUDE REGEX "/src/preload/[^/]*$")
add_library(forge-core STATIC ${core_sources})
target_include_directories(forge-core PUBLIC src plugin include)
target_compile_definitions(forge-core PUBLIC _GNU_SOURCE FORGE_VERSION="${PROJECT_VERSION}")
target_compile_options(forge-core PUBLIC -Wall -Wextra -Wconversion)
target_link_libraries(forge-core PUBLIC Found::jansson Found::xxHash Found::zstd Threads::Threads
                                        ${CMAKE_DL_LIBS})

# These are loaded into other programs, whatever C library they were built for.
foreach(name watch intercept)
  add_library(forge-${name} MODULE src/preload/${name}.c)
  target_include_directories(forge-${name} PRIVATE src)
  target_compile_definitions(forge-${name} PRIVATE _GNU_SOURCE)
  target_compile_options(
    forge-${name} PRIVATE -Wall -Wextra -Wconversion -fvisibility=hidden -U_FORTIFY_SOURCE
                          -fno-stack-protector -fno-sanitize=all -fno-lto)
  target_link_options(forge-${name} PRIVATE -nostdlib -fno-sanitize=all LINKER:-s)
  add_dependencies(forge-core forge-${name})
endforeach()
target_sources(forge-watch PRIVATE src/preload/huge_pages.c)
target_link_options(forge-watch PRIVATE LINKER:--no-as-needed,-l:libdl.so.2)

# For #embed of those two libraries.
target_compile_options(forge-core PRIVATE "--embed-dir=${PROJECT_BINARY_DIR}")
set_property(
  SOURCE src/trace/trace.c src/trace/interception.c
  PROPERTY OBJECT_DEPENDS "${PROJECT_BINARY_DIR}/libforge-watch.so"
           "${PROJECT_BINARY_DIR}/libforge-intercept.so")
# A debug build must measure the same peaks.
set_property(SOURCE src/probe/cpu_kernels.c PROPERTY COMPILE_OPTIONS -O2 -ffp-contract=fast
                                                     -fno-sanitize=all)

add_executable(forge-parallel src/main.c)
target_link_libraries(forge-parallel PRIVATE forge-core)
target_link_options(forge-parallel PRIVATE LINKER:--as-needed)

# The module finds the helper relative to itself, so the layout under the prefix is fixed.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ForgeParallelConfigVersion.cmake COMPATIBILITY SameMajorVersion
                                                                                ARCH_INDEPENDENT)
set(version_file "${PROJECT_BINARY_DIR}/ForgeParallelConfigVersion.cmake")
set(programs bin)
set(shared share/ForgeParallel)
if(SKBUILD)
  # pip puts these two folders in the same places under the environment.
  set(programs "${SKBUILD_SCRIPTS_DIR}")
  set(shared "${SKBUILD_DATA_DIR}/${shared}")
  install(FILES packaging/ForgeParallelConfig.cmake "${version_file}" DESTINATION ForgeParallel)
else()
  add_subdirectory(packaging)
endif()
install(TARGETS forge-parallel DESTINATION "${programs}")
install(DIRECTORY cmake include DESTINATION "${shared}")
install(FILES forge.schema.json DESTINATION "${shared}")
install(FILES "${version_file}" DESTINATION "${shared}/cmake")

if(FORGE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
