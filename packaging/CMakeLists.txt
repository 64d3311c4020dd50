# The man page, bash completion, and CPack's .tar.gz and .deb.

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT forge-parallel.1 COMMAND "${CMAKE_COMMAND}" "-DHELPER=$<TARGET_FILE:forge-parallel>" -P
                                    "${CMAKE_CURRENT_SOURCE_DIR}/man_page.cmake"
    DEPENDS forge-parallel man_page.cmake forge-parallel.1.in VERBATIM)
  add_custom_target(man-page ALL DEPENDS forge-parallel.1)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/forge-parallel.1" DESTINATION share/man/man1)
endif()
install(FILES forge-parallel.bash DESTINATION share/bash-completion/completions
        RENAME forge-parallel)
install(FILES ../README.md ../LICENSE ../NOTICE ../CHANGELOG.md ../ARCHITECTURE.md
        DESTINATION share/doc/forge-parallel)
install(DIRECTORY ../docs DESTINATION share/doc/forge-parallel)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME forge-parallel)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CMake plugin that schedules and caches CUDA builds")
set(CPACK_PACKAGE_CONTACT "The ForgeParallel authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 4.4), ninja-build")
include(CPack)
