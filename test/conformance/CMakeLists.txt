add_subdirectory(harness)
