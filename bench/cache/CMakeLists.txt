add_executable(sarek-bench-cache Main.cpp ../System.cpp)
target_link_libraries(sarek-bench-cache PRIVATE SarekToolSupport sarek)
install(TARGETS sarek-bench-cache RUNTIME DESTINATION bin)
