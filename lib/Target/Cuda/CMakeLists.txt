sarek_add_backend(
  CudaTarget.cpp
  PtxBugs.cpp
  SarekToNVVM.cpp
  LINK MLIRGPUToLLVMIRTranslation MLIRGPUToNVVMTransforms
       MLIRNVVMToLLVMIRTranslation MLIRVectorToLLVM)
