sarek_add_library(SarekAnalysis
  LINK SarekDialect)
