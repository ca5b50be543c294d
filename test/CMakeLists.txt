find_package(GTest REQUIRED)

# sarek_add_test(NAME SOURCES... LINK LIBRARIES... [MLIR])
# A GoogleTest program in bin. MLIR gives it the precompiled header.
function(sarek_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "MLIR" "" "LINK")
  add_library(${name}-objects OBJECT ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}-objects PUBLIC ${ARG_LINK} GTest::gtest)
  if(ARG_MLIR)
    sarek_use_precompiled_header(${name}-objects)
  else()
    # Optimizing tests costs more time than it saves.
    target_compile_options(${name}-objects PRIVATE -O0)
  endif()
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}-objects GTest::gtest_main)
endfunction()

foreach(suite . unit)
  configure_file(lit.site.cfg.py.in ${suite}/lit.site.cfg.py @ONLY)
endforeach()

add_subdirectory(conformance)
add_subdirectory(engine)
add_subdirectory(fuzz)
add_subdirectory(interpreter)
add_subdirectory(math)
add_subdirectory(opencl)
add_subdirectory(runtime)
