sarek_add_library(SarekFusion
  LINK SarekTransforms MLIRTransforms)
