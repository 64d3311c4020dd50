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
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${folder}>" "$<BUILD_INTERFACE:${headers}>")
endfunction()
