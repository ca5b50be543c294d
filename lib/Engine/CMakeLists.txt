# An object library, so that the interpreter's device registers itself.
add_library(SarekEngine OBJECT)
sarek_add_sources(SarekEngine .)
target_link_libraries(SarekEngine PUBLIC
  SarekCompiler SarekInterpreter MLIRParser sarek-runtime)
target_include_directories(SarekEngine PRIVATE "${PROJECT_SOURCE_DIR}/lib")
sarek_use_precompiled_header(SarekEngine)
set_source_files_properties(InterpreterDevice.cpp PROPERTIES
  COMPILE_DEFINITIONS SAREK_VERSION="${PROJECT_VERSION}")
