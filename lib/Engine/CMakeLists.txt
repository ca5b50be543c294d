# An object library, so that the interpreter's device registers itself.
add_library(SarekEngine OBJECT
  Assumptions.cpp
  BundledKernel.cpp
  Bundles.cpp
  CodeCache.cpp
  Diagnostics.cpp
  Dispatcher.cpp
  ExternalKernel.cpp
  Group.cpp
  Instance.cpp
  InterpreterDevice.cpp
  Kernel.cpp
  Listing.cpp
  MemoryWatch.cpp
  Module.cpp
  Promotion.cpp
  SourceKernel.cpp
  Stopwatch.cpp
  Translate.cpp
  Tuner.cpp
  Variants.cpp)
target_link_libraries(SarekEngine PUBLIC
  SarekCompiler SarekInterpreter MLIRParser sarek-runtime)
sarek_use_precompiled_header(SarekEngine)
set_source_files_properties(InterpreterDevice.cpp PROPERTIES
  COMPILE_DEFINITIONS SAREK_VERSION="${PROJECT_VERSION}")

# Sends every call of one of MLIR's functions through MemoryWatch.cpp.
function(sarek_wrap macro symbol)
  set_property(SOURCE MemoryWatch.cpp APPEND PROPERTY
    COMPILE_DEFINITIONS ${macro}="${symbol}")
  target_link_options(SarekEngine INTERFACE -Wl,--wrap=${symbol})
endfunction()
sarek_wrap(SAREK_CREATE_OP _ZN4mlir9Operation6createERKNS_14OperationStateE)
sarek_wrap(SAREK_CLONE_OP
  _ZN4mlir9Operation5cloneERNS_9IRMappingENS0_12CloneOptionsE)
sarek_wrap(SAREK_RUN_PASSES _ZN4mlir11PassManager3runEPNS_9OperationE)
