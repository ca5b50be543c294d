find_package(ZLIB REQUIRED)

add_executable(sarek-mandelbrot mandelbrot/image.c mandelbrot/mandelbrot.c)
target_link_libraries(sarek-mandelbrot PRIVATE sarek sarek-runtime ZLIB::ZLIB m)
# The assembler embeds the kernel, and looks for it among the include folders.
target_include_directories(sarek-mandelbrot PRIVATE
  mandelbrot "${PROJECT_SOURCE_DIR}/include")
set_source_files_properties(mandelbrot/mandelbrot.c PROPERTIES
  OBJECT_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/mandelbrot/mandelbrot.mlir")

install(TARGETS sarek-mandelbrot RUNTIME DESTINATION bin)
install(DIRECTORY linalg mandelbrot DESTINATION share/sarek/examples)

add_subdirectory(split)
add_subdirectory(bundle)
add_subdirectory(jit)

# linalg is a project of its own. This target tells the linters its flags.
add_library(sarek-linalg-flags OBJECT EXCLUDE_FROM_ALL linalg/main.cpp)
target_link_libraries(sarek-linalg-flags PRIVATE SarekHeaders sarek-runtime)
