add_library(SarekPipeline OBJECT
  Compile.cpp
  FusePattern.cpp
  HostProgramBuilder.cpp
  Pipeline.cpp
  Runner.cpp
  TracePattern.cpp
  TraceRunner.cpp)
target_include_directories(SarekPipeline PUBLIC ..)
target_link_libraries(SarekPipeline PUBLIC
  SarekEngine SarekFusion SarekHostPrograms)
sarek_use_precompiled_header(SarekPipeline)
