# forge_parallel_tune(TARGET <target> NAME <name> SOURCE <file>
#                     PARAMETERS <macro>=<value>,<value>... ... SIZES <size>...
#                     [OPS_PER_ITEM <n>] [BYTES_PER_ITEM <n>] [TYPE <type>]
#                     [COMPUTE_THRESHOLD <x>] [MEMORY_THRESHOLD <x>] [RESULTS <file>])
#
# At build time, compiles SOURCE (see forge/tune.h) with the target's flags for each combination of
# values, times it, and lets the target include <name>_tuned.h. RESULTS is a file to keep the
# winners in, which can be committed. See docs/tuning.md.
function(forge_parallel_tune)
  set(required TARGET NAME SOURCE PARAMETERS SIZES)
  set(optional OPS_PER_ITEM BYTES_PER_ITEM TYPE COMPUTE_THRESHOLD MEMORY_THRESHOLD)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TARGET;NAME;SOURCE;RESULTS;${optional}"
                        "PARAMETERS;SIZES")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(
      FATAL_ERROR "forge_parallel_tune: unknown, or without a value: ${arg_UNPARSED_ARGUMENTS} "
                  "${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  foreach(keyword IN LISTS required)
    if(NOT DEFINED arg_${keyword})
      message(FATAL_ERROR "forge_parallel_tune needs ${keyword}")
    endif()
  endforeach()
  if(NOT TARGET "${arg_TARGET}" OR NOT arg_NAME MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "forge_parallel_tune: TARGET must be a target, and NAME a C identifier")
  endif()

  set(language CXX)
  if(arg_SOURCE MATCHES "\\.cu$")
    set(language CUDA)
  elseif(arg_SOURCE MATCHES "\\.c$")
    set(language C)
  endif()
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    message(FATAL_ERROR "forge_parallel_tune: ${arg_SOURCE} needs the language ${language}")
  endif()
  set(folder "${CMAKE_BINARY_DIR}/forge/tune/${arg_NAME}")
  if(NOT DEFINED arg_RESULTS)
    set(arg_RESULTS "${folder}/results.json")
  endif()
  cmake_path(ABSOLUTE_PATH arg_SOURCE NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_RESULTS NORMALIZE)

  set(facts "language=${language}\n")
  foreach(keyword NAME SOURCE RESULTS PARAMETERS SIZES ${optional})
    _forge_parallel_add_fact(${keyword} "${arg_${keyword}}")
  endforeach()
  _forge_parallel_add_fact(flags "${CMAKE_${language}_FLAGS}")
  # Checked now, so that a mistake stops the configure.
  file(CONFIGURE OUTPUT "${folder}/tuning.txt" CONTENT "@facts@" @ONLY)
  set_property(GLOBAL APPEND PROPERTY _FORGE_PARALLEL_tunings ${arg_NAME})
  _forge_parallel_describe_project()
  _forge_parallel_run(tune ${arg_NAME} --build "${CMAKE_BINARY_DIR}" --check)

  set(content "")
  foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS ${language}_STANDARD)
    string(APPEND content
           "${property}=$<JOIN:$<TARGET_PROPERTY:${arg_TARGET},${property}>,\n${property}=>\n")
  endforeach()
  set(condition "$<COMPILE_LANGUAGE:${language}>")
  if(CMAKE_CONFIGURATION_TYPES AND CMAKE_GENERATOR MATCHES "Multi-Config")
    list(GET CMAKE_CONFIGURATION_TYPES -1 configuration)
    set(condition "$<AND:${condition},$<CONFIG:${configuration}>>")
  endif()
  file(GENERATE OUTPUT "${folder}/target.txt" CONTENT "${content}" CONDITION "${condition}" TARGET
                                                                             ${arg_TARGET})

  _forge_parallel_find_helper(helper)
  set(header "${folder}/${arg_NAME}_tuned.h")
  # Each configure writes project.txt, and may be for another device.
  add_custom_command(
    OUTPUT "${folder}/tuned"
    BYPRODUCTS "${header}"
    COMMAND "${helper}" tune ${arg_NAME} --build "${CMAKE_BINARY_DIR}"
    DEPENDS "${arg_SOURCE}" "${folder}/tuning.txt" "${folder}/target.txt"
            "${CMAKE_BINARY_DIR}/forge/project.txt"
    DEPFILE "${folder}/tuned.d"
    COMMENT "Tuning ${arg_NAME}"
    USES_TERMINAL VERBATIM)
  add_custom_target(forge_parallel_tune_${arg_NAME} DEPENDS "${folder}/tuned")
  add_dependencies(${arg_TARGET} forge_parallel_tune_${arg_NAME})
  _forge_parallel_give_headers(${arg_TARGET} "${folder}")
endfunction()
