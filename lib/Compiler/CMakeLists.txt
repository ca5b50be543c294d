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
  LINK SarekAbi SarekFusion SarekHost SarekImport SarekTarget SarekTransforms
       MLIRTransforms)
target_include_directories(SarekCompiler PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/../Target")
