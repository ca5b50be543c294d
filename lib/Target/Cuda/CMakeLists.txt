sarek_add_backend(
  PtxBugs.cpp
  SarekToNVVM.cpp
  LINK MLIRGPUToLLVMIRTranslation MLIRGPUToNVVMTransforms
       MLIRNVVMToLLVMIRTranslation MLIRVectorToLLVM)
