sarek_add_library(SarekProof LINK SarekAbi SarekAnalysis MLIRPass)
