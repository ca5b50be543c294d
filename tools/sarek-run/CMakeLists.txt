add_executable(sarek-run
  Arguments.cpp
  Comparison.cpp
  Devices.cpp Entry.cpp
  Literal.cpp
  Main.cpp
  Timing.cpp
  npy/Conversion.cpp
  npy/Dtype.cpp
  npy/File.cpp
  npy/PythonLiteral.cpp)
target_link_libraries(sarek-run PRIVATE SarekToolSupport sarek)
install(TARGETS sarek-run RUNTIME DESTINATION bin)
