target_sources(sarek-runtime PRIVATE Bundle.cpp Loading.cpp)
