target_sources(sarek-runtime PRIVATE Arch.cpp Bundle.cpp Loading.cpp)
