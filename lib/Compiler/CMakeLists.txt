sarek_add_library(SarekCompiler
  AbiTypes.cpp
  BytecodeNesting.cpp
  Compiler.cpp
  ExplainF64.cpp
  HoistF64.cpp
  HostArithmetic.cpp
  Invariance.cpp
  LargeStack.cpp
  LlvmTargets.cpp
  NarrowChoices.cpp
  OpenClTarget.cpp
  Pipelines.cpp
  Prologue.cpp
  Registration.cpp
  Signatures.cpp
  Source.cpp
  TextNesting.cpp
  VulkanTarget.cpp
  LINK SarekAbi SarekConversion SarekFusion SarekOptimize SarekOpenCl SarekSpirVConversion SarekSpirVTarget
       SarekHost SarekImport SarekTarget SarekTransforms MLIRTransforms)
