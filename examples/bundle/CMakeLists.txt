set(bundle "${PROJECT_BINARY_DIR}/share/sarek/examples/bundle/saxpy.sarek")
cmake_path(GET bundle PARENT_PATH folder)
file(MAKE_DIRECTORY "${folder}")
add_custom_command(OUTPUT "${bundle}"
  COMMAND "${CMAKE_COMMAND}" -E env SAREK_CACHE_SIZE=0
          $<TARGET_FILE:sarek-translate> --sarek-to-bundle saxpy.mlir -o "${bundle}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  DEPENDS saxpy.mlir sarek-translate)

add_executable(sarek-bundle-example bundle.c "${bundle}")
target_link_libraries(sarek-bundle-example PRIVATE sarek-runtime)

install(TARGETS sarek-bundle-example RUNTIME DESTINATION bin)
install(FILES bundle.c saxpy.mlir "${bundle}"
  DESTINATION share/sarek/examples/bundle)
