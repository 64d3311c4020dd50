# The headers under include/forge, for users' own code.

function(_forge_parallel_header_folder result)
  cmake_path(SET folder NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../include")
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

# Lets the target, and those that link to it, include them and what was generated in `folder`.
function(_forge_parallel_give_headers target folder)
  _forge_parallel_header_folder(headers)
  get_target_property(type ${target} TYPE)
  set(scope PUBLIC)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${folder}>"
                             "$<BUILD_INTERFACE:${headers}>")
endfunction()

# The same for the given targets alone, with the headers that hold the settings.
function(_forge_parallel_share_headers)
  _forge_parallel_header_folder(headers)
  set_property(TARGET ${ARGV} APPEND PROPERTY INCLUDE_DIRECTORIES "${headers}"
                                              "${CMAKE_BINARY_DIR}/forge/include")
endfunction()

# For a project that must also build while the module is inactive.
_forge_parallel_header_folder(_forge_parallel_headers)
add_library(ForgeParallel::headers INTERFACE IMPORTED GLOBAL)
set_property(TARGET ForgeParallel::headers PROPERTY INTERFACE_INCLUDE_DIRECTORIES
                                                    "${_forge_parallel_headers}")
unset(_forge_parallel_headers)
