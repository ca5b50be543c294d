target_sources(sarek-runtime PRIVATE
  AlignedCopies.cpp External.cpp Kernel.cpp Source.cpp)
