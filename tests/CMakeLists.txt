require_library(cmocka cmocka.h cmocka libcmocka-dev)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(test-support STATIC support/unit.c support/simulator.c support/fuzz_parsers.c)
target_include_directories(test-support PUBLIC support)
target_link_libraries(test-support PUBLIC forge-core Found::cmocka)

add_executable(scaling benchmarks/scaling.c)
target_link_libraries(scaling PRIVATE test-support)

# The Slurm tests compile it for themselves, if they need it. This is for the lint.
add_library(loopback-host OBJECT EXCLUDE_FROM_ALL support/loopback_host.c)

add_executable(fake-stage support/fake_stage.c)
target_link_libraries(fake-stage PRIVATE forge-core)

add_library(fake-driver MODULE support/fake_driver.c)
set_target_properties(fake-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY
                                                                           fake-driver)
target_compile_definitions(fake-driver PRIVATE _GNU_SOURCE)
target_link_libraries(fake-driver PRIVATE Threads::Threads)

# A libFuzzer program. See "Testing" in ARCHITECTURE.md.
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz support/fuzz_parsers.c)
  target_link_libraries(fuzz PRIVATE forge-core -fsanitize=fuzzer)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS "${top_pattern}/tests/unit/*.c")
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE test-support)
  add_test(NAME unit.${name} COMMAND ${name})
endforeach()

set(long_tests "Edits|ReusedSample|Packages|Wheel|RunPip|RunMeson|Slurm.*|Tuning")
string(APPEND long_tests "|Kills|StagesAhead|ThreadsOfOthers|WaysIn|CompilerCaches|Probe")

# One test for each class, so that ctest can run them side by side.
file(GLOB project_tests CONFIGURE_DEPENDS "${top_pattern}/tests/project/test_*.py")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${project_tests})
foreach(source IN LISTS project_tests)
  cmake_path(GET source STEM module)
  file(STRINGS "${source}" classes REGEX "^class Test")
  list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
  foreach(class IN LISTS classes)
    add_test(NAME project.${class} COMMAND Python3::Interpreter -B -m unittest -v ${module}.${class}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/project")
    set_tests_properties(
      project.${class} PROPERTIES ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR}" TIMEOUT 900
                                  SKIP_REGULAR_EXPRESSION "Ran 0 tests.*skipped")
    if(class MATCHES "^Test(${long_tests})$")
      set_tests_properties(project.${class} PROPERTIES LABELS long)
    endif()
    # These measure the CPU, or need Ninja to start jobs without a pause. They notice another test.
    if(class MATCHES "^Test(FirstWave|IdleCpu|Tuning|OtherDevices)$")
      set_tests_properties(project.${class} PROPERTIES RUN_SERIAL ON)
    endif()
  endforeach()
endforeach()
