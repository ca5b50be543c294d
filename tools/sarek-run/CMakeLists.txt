add_library(SarekRunValues STATIC
  Literal.cpp
  npy/Conversion.cpp
  npy/Dtype.cpp
  npy/File.cpp
  npy/PythonLiteral.cpp)
target_link_libraries(SarekRunValues PUBLIC SarekClient SarekToolSupport)

add_executable(sarek-run
  Arguments.cpp
  Comparison.cpp
  Devices.cpp
  Entry.cpp
  Main.cpp
  Timing.cpp)
target_link_libraries(sarek-run PRIVATE SarekRunValues sarek)
install(TARGETS sarek-run RUNTIME DESTINATION bin)
