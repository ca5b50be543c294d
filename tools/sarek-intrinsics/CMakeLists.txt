add_library(sarek-intrinsics-main OBJECT sarek-intrinsics.cpp)
target_link_libraries(sarek-intrinsics-main PUBLIC SarekDialect)
sarek_use_precompiled_header(sarek-intrinsics-main)

add_executable(sarek-intrinsics)
target_link_libraries(sarek-intrinsics PRIVATE sarek-intrinsics-main)
