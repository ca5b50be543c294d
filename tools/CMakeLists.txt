add_subdirectory(support)
add_subdirectory(sarek-opt)
add_subdirectory(sarek-run)
add_subdirectory(sarek-translate)
