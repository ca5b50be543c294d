sarek_add_library(SarekAnalysis
  Buffers.cpp Counters.cpp IndexAnalysis.cpp IntegerOps.cpp Polynomial.cpp
  Ranges.cpp Uniformity.cpp
  LINK SarekDialect)
