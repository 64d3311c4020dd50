# Has the helper make a plan once every target exists, and carries it out.

# Sets `result` to whether the module does anything in this build.
function(_forge_parallel_is_active result)
  get_property(in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
  if(in_try_compile OR NOT CMAKE_HOST_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_GENERATOR MATCHES
                                                                      "Ninja|Unix Makefiles"
     OR (DEFINED FORGE_PARALLEL AND NOT FORGE_PARALLEL))
    set(${result} OFF PARENT_SCOPE)
  else()
    set(${result} ON PARENT_SCOPE)
  endif()
endfunction()

function(_forge_parallel_start)
  _forge_parallel_is_active(active)
  # For custom commands. It is empty, and so harmless, while the module is inactive.
  set(ForgeParallel_PREFIX "" CACHE INTERNAL "")
  if(active)
    set(ForgeParallel_PREFIX "${CMAKE_BINARY_DIR}/forge/prefix" CACHE INTERNAL "")
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _forge_parallel_apply 8)
  elseif(NOT DEFINED FORGE_PARALLEL OR FORGE_PARALLEL)
    message(STATUS "ForgeParallel: inactive; it needs Linux, and Ninja or Unix Makefiles")
  endif()
endfunction()

function(_forge_parallel_pool_source target source pool)
  get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY JOB_POOL_COMPILE)
  if(NOT own)
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY JOB_POOL_COMPILE ${pool})
  endif()
endfunction()

function(_forge_parallel_launch_languages target helper)
  foreach(language C CXX CUDA Fortran HIP ISPC OBJC OBJCXX)
    get_property(own TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER "${helper}" launch
                                           "${CMAKE_BINARY_DIR}" - - ${own})
    get_property(own TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER "${helper}" launch-link
                                           "${CMAKE_BINARY_DIR}" - ${own})
  endforeach()
endfunction()

# CMake writes its database after the configure, so converting it is a step of the build.
function(_forge_parallel_keep_database_fresh)
  # CMake can refuse custom commands in such a folder. See src/launch/database_step.h.
  if(CMAKE_BINARY_DIR MATCHES "[#<>]")
    file(TOUCH "${CMAKE_BINARY_DIR}/forge/database.due")
    return()
  endif()
  _forge_parallel_find_helper(helper)
  set(database "${CMAKE_BINARY_DIR}/forge/compile_commands.json")
  add_custom_command(
    OUTPUT "${database}" COMMAND "${helper}" refresh "${CMAKE_BINARY_DIR}"
    DEPENDS "${CMAKE_BINARY_DIR}/forge/project.txt" COMMENT "Writing forge/compile_commands.json"
    JOB_POOL forge_compile VERBATIM)
  add_custom_target(forge_parallel_compdb ALL DEPENDS "${database}")
endfunction()

# Other deferred calls may still add targets, so this one steps back, up to `patience` times.
function(_forge_parallel_apply patience)
  cmake_language(DEFER GET_CALL_IDS waiting)
  if(waiting AND patience GREATER 0)
    math(EXPR patience "${patience} - 1")
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _forge_parallel_apply ${patience})")
    return()
  endif()

  _forge_parallel_describe_targets()
  _forge_parallel_describe_project()
  _forge_parallel_run(configure "${CMAKE_BINARY_DIR}")
  _forge_parallel_find_helper(helper)
  file(CREATE_LINK "${helper}" "${ForgeParallel_PREFIX}" SYMBOLIC COPY_ON_ERROR)

  # CMake reads the variable only while the property is unset.
  get_property(has_pools GLOBAL PROPERTY JOB_POOLS SET)
  if(NOT has_pools)
    set_property(GLOBAL PROPERTY JOB_POOLS ${CMAKE_JOB_POOLS})
  endif()
  # include() would make the plan an input of the configure that writes it.
  file(READ "${CMAKE_BINARY_DIR}/forge/plan.cmake" plan)
  cmake_language(EVAL CODE "${plan}")
  _forge_parallel_keep_database_fresh()
endfunction()
