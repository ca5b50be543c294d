cmake_minimum_required(VERSION 3.22)
project(Sarek VERSION 0.1.0 LANGUAGES C CXX)

option(SAREK_BUILD_TESTS "Build the test suites and the benchmark" ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(SarekToolchain)
include(SarekMlir)

add_subdirectory(runtime)
add_subdirectory(include/sarek)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(examples)
install(FILES LICENSE README.md DESTINATION .)
if(SAREK_BUILD_TESTS)
  add_subdirectory(bench)
  add_subdirectory(test)
endif()
