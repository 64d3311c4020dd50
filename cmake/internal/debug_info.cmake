# Puts the step that lowers debug flags in front of nvcc, for the targets that have such flags.

# Sets `result` to all the text that the target's CUDA flags could come from.
function(_forge_parallel_gather_flags result target)
  get_target_property(folder ${target} SOURCE_DIR)
  get_directory_property(text DIRECTORY "${folder}" DEFINITION CMAKE_CUDA_FLAGS)
  foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "CMAKE_CUDA_FLAGS_${configuration}" variable)
    get_directory_property(flags DIRECTORY "${folder}" DEFINITION ${variable})
    string(APPEND text " ${flags}")
  endforeach()
  foreach(property COMPILE_OPTIONS COMPILE_FLAGS)
    get_property(flags TARGET ${target} PROPERTY ${property})
    string(APPEND text " ${flags}")
    foreach(source IN LISTS ARGN)
      get_property(flags SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
      string(APPEND text " ${flags}")
    endforeach()
  endforeach()

  # Names are picked out of generator expressions too, as it does no harm to find too many.
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  while(libraries)
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names "${libraries}")
    set(libraries "")
    foreach(name IN LISTS names)
      if(TARGET ${name} AND NOT seen_${name})
        set(seen_${name} ON)
        get_property(flags TARGET ${name} PROPERTY INTERFACE_COMPILE_OPTIONS)
        get_property(more TARGET ${name} PROPERTY INTERFACE_LINK_LIBRARIES)
        string(APPEND text " ${flags}")
        list(APPEND libraries ${more})
      endif()
    endforeach()
  endwhile()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# The arguments after `limit` are the target's CUDA sources.
function(_forge_parallel_limit_debug target limit)
  _forge_parallel_gather_flags(flags ${target} ${ARGN})
  if("${flags} " MATCHES
     "[ ;:,\"]-(G|-device-debug|lineinfo|-generate-line-info|optf|-options-file)[ ;,>=\"]")
    _forge_parallel_find_helper(helper)
    get_property(own TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER "${helper}" limit-debug ${limit}
                                           ${own})
  endif()
endfunction()
