add_subdirectory(abi)
add_subdirectory(client)

find_package(Threads REQUIRED)

add_library(sarek-runtime SHARED)
sarek_add_sources(sarek-runtime bundle core external)
target_include_directories(sarek-runtime PUBLIC include
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(sarek-runtime PRIVATE SarekAbi Threads::Threads ${CMAKE_DL_LIBS})
find_package(nlohmann_json 3.11 REQUIRED)
target_link_libraries(sarek-runtime PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(sarek-runtime PRIVATE
  SAREK_VERSION="${PROJECT_VERSION}")
add_subdirectory(backends)
add_subdirectory(pipeline)
# Devices and worker threads last as long as the process, so the code must too.
target_link_options(sarek-runtime PRIVATE -Wl,-z,nodelete)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/Exports.map")
target_link_options(sarek-runtime PRIVATE "-Wl,--version-script=${exports}")
set_target_properties(sarek-runtime PROPERTIES LINK_DEPENDS "${exports}")

install(TARGETS sarek-runtime LIBRARY DESTINATION lib)
install(DIRECTORY include/sarek-runtime DESTINATION include)
