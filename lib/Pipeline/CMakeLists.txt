add_library(SarekPipeline OBJECT)
sarek_add_sources(SarekPipeline .)
target_include_directories(SarekPipeline PUBLIC ..)
target_link_libraries(SarekPipeline PUBLIC
  SarekEngine SarekFusion SarekHostPrograms)
sarek_use_precompiled_header(SarekPipeline)
