add_library(SarekPipeline OBJECT
  CApi.cpp
  Form.cpp
  FuseForm.cpp
  Pipeline.cpp
  PlanBuilder.cpp
  Plans.cpp
  Runner.cpp
  TraceRunner.cpp)
target_include_directories(SarekPipeline PRIVATE ..)
target_link_libraries(SarekPipeline PUBLIC SarekEngine SarekFusion SarekPlans)
sarek_use_precompiled_header(SarekPipeline)
target_link_libraries(sarek PRIVATE SarekPipeline)
