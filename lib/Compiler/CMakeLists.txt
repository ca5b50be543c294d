sarek_add_library(SarekCompiler
  AbiTypes.cpp
  BytecodeNesting.cpp
  Compiler.cpp
  LargeStack.cpp
  LlvmTargets.cpp
  OpenClTarget.cpp
  Pipelines.cpp
  Registration.cpp
  Signatures.cpp
  Source.cpp
  TextNesting.cpp
  VulkanTarget.cpp
  LINK SarekAbi SarekConversion SarekFusion SarekOptimize SarekOpenCl SarekSpirVConversion SarekSpirVTarget
       SarekHost SarekImport SarekTarget SarekTransforms MLIRTransforms)
