target_sources(sarek-runtime PRIVATE External.cpp)
