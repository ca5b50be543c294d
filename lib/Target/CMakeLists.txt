add_subdirectory(OpenCl)
add_subdirectory(SpirV)

sarek_add_library(SarekTarget
  CodeGenerator.cpp
  LargeFunctions.cpp
  Machines.cpp
  PtxBugs.cpp
  X86Bugs.cpp
  LINK MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
       MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation
       MLIRTargetLLVMIRExport SarekLLVM)
