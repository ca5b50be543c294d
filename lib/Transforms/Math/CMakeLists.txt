sarek_add_library(SarekMath
  LINK SarekDialect)
