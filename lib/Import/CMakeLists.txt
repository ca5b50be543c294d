sarek_add_library(SarekImport
  LINK SarekTransforms MLIRAffineToStandard MLIRAffineTransforms
       MLIRControlFlowToSCF MLIRDLTIDialect MLIRGPUTransforms MLIRGPUUtils
       MLIRIndexDialect MLIRSCFTransforms)
