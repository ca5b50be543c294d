add_subdirectory(Math)
