sarek_add_library(SarekCompiler
  AbiTypes.cpp
  Compiler.cpp
  LlvmTargets.cpp
  OpenClTarget.cpp
  Pipelines.cpp
  Signatures.cpp
  Source.cpp
  VulkanTarget.cpp
  LINK SarekAbi SarekConversion SarekOptimize SarekOpenCl SarekSpirVConversion SarekSpirVTarget
       SarekTarget SarekTransforms MLIRTransforms)
