sarek_add_library(SarekOptimize
  LINK SarekAnalysis MLIRTransforms MLIRVectorDialect)
