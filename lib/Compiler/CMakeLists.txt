sarek_add_library(SarekCompiler
  LINK SarekAbi SarekFusion SarekHost SarekImport SarekProof SarekTarget
       SarekTransforms MLIRTransforms)
