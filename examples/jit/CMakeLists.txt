add_executable(sarek-jit-example jit.cpp)
target_link_libraries(sarek-jit-example PRIVATE sarek sarek-runtime)

install(TARGETS sarek-jit-example RUNTIME DESTINATION bin)
install(FILES jit.cpp DESTINATION share/sarek/examples/jit)
