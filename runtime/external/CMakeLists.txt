target_sources(sarek-runtime PRIVATE
  External.cpp Kernel.cpp Source.cpp Staging.cpp)
