sarek_add_library(SarekDialect
  LINK MLIRArithDialect MLIRComplexDialect MLIRFuncDialect MLIRGPUDialect
       MLIRMathDialect MLIRMemRefDialect MLIRSCFDialect MLIRUBDialect
       MLIRVectorDialect)
target_link_libraries(SarekDialect PRIVATE SarekAbi)
