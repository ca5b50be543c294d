sarek_add_library(SarekCompiler
  AbiTypes.cpp
  Compiler.cpp
  Pipelines.cpp
  Signatures.cpp
  Source.cpp
  LINK SarekAbi SarekConversion SarekTarget SarekTransforms MLIRTransforms)
