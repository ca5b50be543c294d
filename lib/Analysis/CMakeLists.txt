sarek_add_library(SarekAnalysis
  Buffers.cpp Counters.cpp Ranges.cpp Sums.cpp Uniformity.cpp
  LINK SarekDialect)
