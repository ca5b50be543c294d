sarek_add_library(SarekAnalysis Uniformity.cpp LINK SarekDialect)
