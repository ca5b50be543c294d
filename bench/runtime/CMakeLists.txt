add_executable(sarek-bench-runtime Main.cpp BareCuda.cpp ShortLaunches.cpp
  # The peer calls the driver through the same declarations.
  "${PROJECT_SOURCE_DIR}/runtime/backends/cuda/Driver.cpp")
target_include_directories(sarek-bench-runtime PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime")
target_link_libraries(sarek-bench-runtime PRIVATE
  SarekToolSupport sarek sarek-runtime ${CMAKE_DL_LIBS})
install(TARGETS sarek-bench-runtime RUNTIME DESTINATION bin)
