# forge_parallel_probe([TARGET <target>] [DEVICE cpu|<number of a GPU>] [REQUIRED])
#
# Measures the device, lets the target include <forge_device.h> and <forge/roofline.h>, and sets a
# variable for each of the header's macros. FORGE_CUDA_ARCHITECTURES lists the visible GPUs'
# architectures. A device that cannot be measured gives FORGE_DEVICE_MEASURED 0, or with REQUIRED
# an error.
function(forge_parallel_probe)
  cmake_parse_arguments(PARSE_ARGV 0 arg "REQUIRED" "TARGET;DEVICE" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(
      FATAL_ERROR "forge_parallel_probe takes [TARGET <target>] [DEVICE <device>] [REQUIRED], "
                  "not: ${ARGV}")
  endif()
  if(DEFINED arg_TARGET AND NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "forge_parallel_probe: there is no target ${arg_TARGET}")
  endif()
  if(NOT DEFINED arg_DEVICE)
    set(arg_DEVICE gpu)
  endif()

  _forge_parallel_is_active(active)
  if(active)
    set(folder "${CMAKE_BINARY_DIR}/forge/device-${arg_DEVICE}")
    set(options --device "${arg_DEVICE}" --header "${folder}/forge_device.h" --cmake
                "${folder}/forge_device.cmake")
    if(arg_REQUIRED)
      list(APPEND options --required)
    endif()
    _forge_parallel_describe_project()
    _forge_parallel_run(probe --build "${CMAKE_BINARY_DIR}" ${options})
  elseif(arg_REQUIRED)
    message(FATAL_ERROR "forge_parallel_probe: REQUIRED, but ForgeParallel is inactive")
  else()
    set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/inactive")
  endif()

  file(READ "${folder}/forge_device.cmake" variables)
  cmake_language(EVAL CODE "${variables}")
  if(DEFINED arg_TARGET)
    _forge_parallel_give_headers(${arg_TARGET} "${folder}")
  endif()
endfunction()
