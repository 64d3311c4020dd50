# Finds the helper, or builds it for the host, and runs it.

# Sets `result` to a digest of the helper's sources, to tell when it must be built again.
function(_forge_parallel_digest_sources root result)
  # Brackets in the folder's name would be read as part of the pattern.
  string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${root}")
  file(GLOB_RECURSE files "${pattern}/src/*" "${pattern}/plugin/*" "${pattern}/include/*")
  # A home folder may be shared by machines that cannot run each other's programs.
  cmake_host_system_information(RESULT digests QUERY OS_PLATFORM DISTRIB_ID DISTRIB_VERSION_ID)
  foreach(file IN LISTS files ITEMS "${root}/CMakeLists.txt")
    file(MD5 "${file}" digest)
    string(APPEND digests ${digest})
  endforeach()
  string(MD5 digest "${digests}")
  set(${result} ${digest} PARENT_SCOPE)
endfunction()

function(_forge_parallel_build_helper root folder)
  message(STATUS "ForgeParallel: building the helper")
  file(REMOVE_RECURSE "${folder}")
  # The project's toolchain may be for another machine.
  set(hidden CMAKE_TOOLCHAIN_FILE CMAKE_C_COMPILER_LAUNCHER CMAKE_C_LINKER_LAUNCHER MAKEFLAGS)
  set(prefixes "${CMAKE_PREFIX_PATH}")
  if(CMAKE_CROSSCOMPILING)
    list(APPEND hidden CC CFLAGS CPPFLAGS LDFLAGS CMAKE_PREFIX_PATH)
    set(prefixes "")
  endif()
  # nvcc takes no host compiler as new as the helper needs, so CC often names an older one.
  separate_arguments(compiler UNIX_COMMAND "$ENV{CC}")
  execute_process(COMMAND ${compiler} -dumpversion OUTPUT_VARIABLE version
                  ERROR_QUIET COMMAND_ERROR_IS_FATAL NONE)
  if(version VERSION_LESS 16)
    list(APPEND hidden CC)
  endif()
  list(TRANSFORM hidden APPEND "=unset:")
  string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
  execute_process(
    COMMAND
      "${CMAKE_COMMAND}" -S "${root}" -B "${folder}" -G "${generator}" -DCMAKE_BUILD_TYPE=Release
      "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" "-DCMAKE_PREFIX_PATH=${prefixes}"
      -DFORGE_BUILD_TESTS=OFF ENVIRONMENT_MODIFICATION ${hidden}
    RESULT_VARIABLE failed
    OUTPUT_QUIET
    ERROR_VARIABLE log)
  if(NOT failed)
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    execute_process(
      COMMAND "${CMAKE_COMMAND}" --build "${folder}" --target forge-parallel --parallel ${cores}
              ENVIRONMENT_MODIFICATION ${hidden} RESULT_VARIABLE failed OUTPUT_VARIABLE log
      ERROR_VARIABLE log)
  endif()
  if(failed)
    message(FATAL_ERROR "ForgeParallel could not build its helper:\n${log}")
  endif()
endfunction()

# Sets `result` to the user's folder for built helpers, or to nothing if it cannot be written.
function(_forge_parallel_helpers_folder result)
  set(caches "$ENV{XDG_CACHE_HOME}")
  if(NOT IS_ABSOLUTE "${caches}" AND IS_DIRECTORY "$ENV{HOME}")
    set(caches "$ENV{HOME}/.cache")
  endif()
  set(${result} "" PARENT_SCOPE)
  if(IS_ABSOLUTE "${caches}")
    # Private, as the helper would make it: the cache there will hold source code.
    execute_process(
      COMMAND mkdir -p -m 700 "${caches}/forge-parallel" "${caches}/forge-parallel/helpers"
      ERROR_QUIET COMMAND_ERROR_IS_FATAL NONE)
    execute_process(COMMAND test -w "${caches}/forge-parallel/helpers" RESULT_VARIABLE failed)
    if(NOT failed)
      set(${result} "${caches}/forge-parallel/helpers" PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Each version is built once for the user. The tree gets a copy, which outlives a cleared cache.
function(_forge_parallel_provide_helper root folder)
  _forge_parallel_digest_sources("${root}" digest)
  if(EXISTS "${folder}/${digest}" AND EXISTS "${folder}/forge-parallel")
    return()
  endif()
  _forge_parallel_helpers_folder(helpers)
  if(helpers)
    # Of two configures at once, the second waits and then finds it built.
    file(LOCK "${helpers}/lock" GUARD FUNCTION RESULT_VARIABLE unlocked)
  endif()
  set(built "${helpers}/${digest}")
  if(NOT helpers OR NOT EXISTS "${built}")
    _forge_parallel_build_helper("${root}" "${folder}-build")
    set(built "${folder}-build/forge-parallel")
  endif()
  if(helpers AND NOT EXISTS "${helpers}/${digest}")
    file(COPY_FILE "${built}" "${helpers}/${digest}.new" RESULT failed)
    if(NOT failed)
      file(RENAME "${helpers}/${digest}.new" "${helpers}/${digest}")
    endif()
  endif()
  file(REMOVE_RECURSE "${folder}")
  file(MAKE_DIRECTORY "${folder}")
  file(COPY_FILE "${built}" "${folder}/forge-parallel")
  file(REMOVE_RECURSE "${folder}-build")
  file(TOUCH "${folder}/${digest}")
endfunction()

function(_forge_parallel_find_helper result)
  get_property(helper GLOBAL PROPERTY _FORGE_PARALLEL_HELPER)
  if(NOT helper)
    cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../..")
    if(FORGE_PARALLEL_EXECUTABLE)
      get_filename_component(helper "${FORGE_PARALLEL_EXECUTABLE}" ABSOLUTE BASE_DIR
                             "${CMAKE_SOURCE_DIR}")
    elseif(EXISTS "${root}/src/main.c")
      _forge_parallel_provide_helper("${root}" "${CMAKE_BINARY_DIR}/forge/helper")
      set(helper "${CMAKE_BINARY_DIR}/forge/helper/forge-parallel")
    else()
      cmake_path(SET helper NORMALIZE "${root}/../../bin/forge-parallel")
    endif()
    if(NOT EXISTS "${helper}" OR IS_DIRECTORY "${helper}")
      message(FATAL_ERROR "ForgeParallel: there is no helper at ${helper}")
    endif()
    set_property(GLOBAL PROPERTY _FORGE_PARALLEL_HELPER "${helper}")
  endif()
  set(${result} "${helper}" PARENT_SCOPE)
endfunction()

# Runs the helper with the given arguments. Its warnings are shown, and its failure is fatal.
function(_forge_parallel_run)
  _forge_parallel_find_helper(helper)
  execute_process(COMMAND "${helper}" ${ARGV} RESULT_VARIABLE failed ERROR_VARIABLE messages
                  ERROR_STRIP_TRAILING_WHITESPACE)
  # The leading space stops CMake from wrapping the text.
  if(failed)
    message(FATAL_ERROR "ForgeParallel stopped (${failed}):\n ${messages}")
  elseif(messages)
    message(NOTICE "${messages}")
  endif()
endfunction()
