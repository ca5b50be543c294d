add_subdirectory(SpirV)

sarek_add_library(SarekConversion
  Cpu/Gang.cpp
  Cpu/Prefetch.cpp
  Cpu/SarekToCpuLLVM.cpp
  Cpu/SarekToVector.cpp
  Cpu/Shapes.cpp
  Cpu/ShareArrays.cpp
  Cpu/SplitAtBarriers.cpp
  Cpu/ThreadRange.cpp
  Cpu/VectorizeControl.cpp
  Cpu/VectorizeMemory.cpp
  Cpu/VectorizeShuffles.cpp
  Cpu/VectorizeWarps.cpp
  Cpu/Vectorizer.cpp
  Gpu/SarekToGpu.cpp
  Gpu/SarekToMemRef.cpp
  Gpu/SarekToNVVM.cpp
  Llvm/Buffers.cpp
  Llvm/Scalars.cpp
  Names.cpp
  LINK SarekOptimize MLIRArithToLLVM MLIRControlFlowToLLVM MLIRFuncToLLVM
       MLIRGPUToNVVMTransforms MLIRMathToLLVM MLIRSCFToControlFlow MLIRUBToLLVM
       MLIRVectorToLLVM)

# For the calling convention of CPU kernels.
target_include_directories(SarekConversion PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime/abi/include")
