add_library(SarekEngineCAPI OBJECT Call.cpp Engine.cpp Pipeline.cpp)
target_link_libraries(SarekEngineCAPI PUBLIC SarekPipeline)
set_source_files_properties(Engine.cpp PROPERTIES
  COMPILE_DEFINITIONS SAREK_VERSION="${PROJECT_VERSION}")
sarek_use_precompiled_header(SarekEngineCAPI)

# The engine: one shared library, with MLIR and LLVM hidden inside it.
add_library(sarek SHARED StaticObjects.cpp)
target_link_libraries(sarek PRIVATE SarekEngineCAPI SarekPipeline SarekEngine
  PUBLIC sarek-runtime)
target_include_directories(sarek INTERFACE "${PROJECT_SOURCE_DIR}/include")
# The build id tells one compiler from another in the cache.
target_link_options(sarek PRIVATE -Wl,--no-undefined -Wl,--build-id
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Engine.map")
# A compile in the background may outlast both `dlclose` and `exit`.
target_link_options(sarek PRIVATE -Wl,-z,nodelete -Wl,--wrap=__cxa_atexit)
install(TARGETS sarek LIBRARY DESTINATION lib)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/sarek-c" DESTINATION include)
