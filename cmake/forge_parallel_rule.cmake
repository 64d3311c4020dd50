# forge_parallel_rule(MATCH <pattern> [THREADS <n>] [MEMORY <size>] [DEBUG_INFO <level>])
#
# Adds a rule for the files that match, ahead of the rules in forge.json. The first rule that
# matches a file wins. THREADS is its nvcc --threads (0 for no flag), and MEMORY is set aside for
# each of its compiler stages. DEBUG_INFO asks for line-tables or full.
function(forge_parallel_rule)
  set(fields MATCH THREADS MEMORY DEBUG_INFO)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "${fields}" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES OR NOT DEFINED arg_MATCH)
    message(FATAL_ERROR "forge_parallel_rule takes MATCH <pattern> [THREADS <n>] [MEMORY <size>] "
                        "[DEBUG_INFO <level>], not: ${ARGV}")
  endif()
  set(facts "")
  _forge_parallel_add_fact(rule "forge_parallel_rule in ${CMAKE_CURRENT_LIST_FILE}")
  foreach(field IN LISTS fields)
    if(DEFINED arg_${field})
      string(TOLOWER "rule.${field}" name)
      _forge_parallel_add_fact(${name} "${arg_${field}}")
    endif()
  endforeach()
  set_property(GLOBAL APPEND_STRING PROPERTY _FORGE_PARALLEL_RULES "${facts}")
endfunction()
