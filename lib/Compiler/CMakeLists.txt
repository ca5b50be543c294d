sarek_add_library(SarekCompiler
  AbiTypes.cpp
  BytecodeNesting.cpp
  Compiler.cpp
  ExplainF64.cpp
  HoistF64.cpp
  HostArithmetic.cpp
  Invariance.cpp
  LargeStack.cpp
  NarrowChoices.cpp
  Pipelines.cpp
  Prologue.cpp
  Registration.cpp
  Signatures.cpp
  Source.cpp
  TextNesting.cpp
  LINK SarekAbi SarekFusion SarekHost SarekImport SarekTarget SarekTransforms
       MLIRTransforms)
