# The part that needs neither the runtime nor the engine.
add_library(SarekToolFiles STATIC Files.cpp)
target_include_directories(SarekToolFiles PUBLIC "${PROJECT_SOURCE_DIR}/tools"
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/runtime/include")
target_link_libraries(SarekToolFiles PUBLIC SarekAbi)

add_library(SarekToolSupport STATIC
  CommandLine.cpp Module.cpp Parsing.cpp Tool.cpp)
target_compile_definitions(SarekToolSupport PRIVATE
  SAREK_VERSION="${PROJECT_VERSION}")
target_link_libraries(SarekToolSupport PUBLIC SarekToolFiles sarek-runtime)
