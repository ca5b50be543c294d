find_package(nlohmann_json 3.11 REQUIRED)

# It calls the runtime's C API, and is linked into the runtime and the engine.
add_library(SarekHostPrograms STATIC
  Arrays.cpp Evaluate.cpp Executor.cpp HostProgram.cpp Placement.cpp)
target_include_directories(SarekHostPrograms PUBLIC include ../include)
target_link_libraries(SarekHostPrograms PUBLIC SarekAbi
  PRIVATE nlohmann_json::nlohmann_json)

target_sources(sarek-runtime PRIVATE BundlePipeline.cpp Call.cpp)
target_link_libraries(sarek-runtime PRIVATE SarekClient SarekHostPrograms)
