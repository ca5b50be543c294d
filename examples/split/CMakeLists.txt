add_executable(sarek-split split.cpp)
target_link_libraries(sarek-split PRIVATE sarek sarek-runtime)
target_include_directories(sarek-split PRIVATE "${PROJECT_SOURCE_DIR}/include")

install(TARGETS sarek-split RUNTIME DESTINATION bin)
install(FILES split.cpp DESTINATION share/sarek/examples/split)
