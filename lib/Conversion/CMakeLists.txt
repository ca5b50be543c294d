sarek_add_library(SarekConversion
  Gpu/SarekToGpu.cpp
  Gpu/SarekToMemRef.cpp
  Llvm/Buffers.cpp
  Llvm/CodeGenerator.cpp
  Llvm/Scalars.cpp
  Names.cpp
  LINK SarekAnalysis SarekLLVM MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation
       MLIRControlFlowToLLVM MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM
       MLIRSCFToControlFlow MLIRTargetLLVMIRExport MLIRUBToLLVM)
