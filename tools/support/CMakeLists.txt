add_library(SarekToolSupport STATIC
  CommandLine.cpp Files.cpp Module.cpp Parsing.cpp Tool.cpp)
target_include_directories(SarekToolSupport PUBLIC
  "${PROJECT_SOURCE_DIR}/tools" "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(SarekToolSupport PUBLIC sarek-runtime SarekAbi)
