sarek_add_library(SarekCompiler
  LINK SarekAbi SarekFusion SarekHost SarekImport SarekTarget SarekTransforms
       MLIRTransforms)
