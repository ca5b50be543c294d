find_package(nlohmann_json 3.11 REQUIRED)

# It calls the runtime's C API, and is linked into the runtime and the engine.
add_library(SarekPlans STATIC
  Arrays.cpp Evaluate.cpp Executor.cpp Placement.cpp Plan.cpp)
target_include_directories(SarekPlans PUBLIC include ../include)
target_link_libraries(SarekPlans PUBLIC SarekAbi
  PRIVATE nlohmann_json::nlohmann_json)

target_sources(sarek-runtime PRIVATE BundlePipeline.cpp Call.cpp)
target_link_libraries(sarek-runtime PRIVATE SarekPlans)
