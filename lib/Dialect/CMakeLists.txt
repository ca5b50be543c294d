sarek_add_library(SarekDialect
  AggregateOps.cpp
  Bytecode.cpp
  Canonicalize.cpp
  ControlOps.cpp
  CoreForm.cpp
  Dialect.cpp
  Emitter.cpp
  Expansions.cpp
  FunctionOps.cpp
  Generics.cpp
  Interfaces.cpp
  Layout.cpp
  MemoryOps.cpp
  NumberOps.cpp
  PipelineOps.cpp
  OpBudget.cpp
  OwnArrays.cpp
  Predication.cpp
  PrintFormat.cpp
  Rewriting.cpp
  Statistic.cpp
  Syntax.cpp
  ThreadOps.cpp
  Types.cpp
  WideAccess.cpp
  LINK MLIRArithDialect MLIRComplexDialect MLIRFuncDialect MLIRGPUDialect
       MLIRMathDialect MLIRMemRefDialect MLIRSCFDialect MLIRUBDialect
       MLIRVectorDialect)
target_link_libraries(SarekDialect PRIVATE SarekAbi)
