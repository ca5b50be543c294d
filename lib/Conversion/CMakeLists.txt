sarek_add_library(SarekConversion FOLDERS Gpu Llvm
  LINK SarekAnalysis SarekLLVM MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation
       MLIRControlFlowToLLVM MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
       MLIRSCFToControlFlow MLIRTargetLLVMIRExport MLIRUBToLLVM)
