# An object library, so that the interpreter's device registers itself.
add_library(SarekEngine OBJECT
  Assumptions.cpp
  BundledKernel.cpp
  Bundles.cpp
  CodeCache.cpp
  Diagnostics.cpp
  Dispatcher.cpp
  ExternalKernel.cpp
  Instance.cpp
  InterpreterDevice.cpp
  Kernel.cpp
  LaunchHistory.cpp
  LaunchTimer.cpp
  Listing.cpp
  Module.cpp
  SourceKernel.cpp
  Specialization.cpp
  Translate.cpp
  Tuner.cpp
  Variants.cpp)
target_link_libraries(SarekEngine PUBLIC
  SarekCompiler SarekInterpreter MLIRParser sarek-runtime)
sarek_use_precompiled_header(SarekEngine)
set_source_files_properties(InterpreterDevice.cpp PROPERTIES
  COMPILE_DEFINITIONS SAREK_VERSION="${PROJECT_VERSION}")
