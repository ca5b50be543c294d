sarek_add_library(SarekAnalysis Ranges.cpp Sums.cpp Uniformity.cpp LINK SarekDialect)
