sarek_add_library(SarekHost
  Calls.cpp
  LowerHost.cpp
  LINK SarekTransforms MLIRBytecodeWriter MLIRControlFlowDialect MLIRLLVMDialect)
target_link_libraries(SarekHost PRIVATE SarekAbi)
