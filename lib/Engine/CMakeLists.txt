# An object library, so that the interpreter's device registers itself.
add_library(SarekEngine OBJECT
  Diagnostics.cpp
  InterpreterDevice.cpp
  Kernel.cpp
  LaunchFacts.cpp
  Module.cpp
  NativeCode.cpp
  Translate.cpp)
target_link_libraries(SarekEngine PUBLIC
  SarekCompiler SarekInterpreter MLIRParser sarek-runtime)
sarek_use_precompiled_header(SarekEngine)
