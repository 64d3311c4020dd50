# Fills in the man page from the helper's own --help, so that the two cannot differ.
execute_process(COMMAND "${HELPER}" --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "^[^\n]*\n(.*)\nforge-parallel --help.*$" "\\1" commands "${help}")
string(REGEX REPLACE "\nforge-parallel ([A-Za-z]+)([^\n]*)\n +" "\n.TP\n\\\\fB\\1\\\\fR\\2\n"
                     commands "${commands}")
string(REPLACE "-" "\\-" commands "${commands}")
string(STRIP "${commands}" commands)
configure_file("${CMAKE_CURRENT_LIST_DIR}/forge-parallel.1.in" forge-parallel.1 @ONLY)
