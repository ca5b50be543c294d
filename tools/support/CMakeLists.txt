add_library(SarekToolSupport STATIC
  CommandLine.cpp Module.cpp Parsing.cpp Tool.cpp)
target_include_directories(SarekToolSupport PUBLIC "${PROJECT_SOURCE_DIR}/tools"
  "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(SarekToolSupport PRIVATE
  SAREK_VERSION="${PROJECT_VERSION}")
target_link_libraries(SarekToolSupport PUBLIC SarekAbi sarek-runtime)
