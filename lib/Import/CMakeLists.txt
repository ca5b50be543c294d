sarek_add_library(SarekImport
  ControlFlow.cpp
  GpuToSarek.cpp
  Launches.cpp
  MemoryOps.cpp
  ThreadOps.cpp
  Transfers.cpp
  VectorAccesses.cpp
  Vectors.cpp
  LINK SarekTransforms MLIRAffineToStandard MLIRAffineTransforms
       MLIRControlFlowToSCF MLIRDLTIDialect MLIRGPUTransforms MLIRGPUUtils
       MLIRIndexDialect MLIRSCFTransforms)
