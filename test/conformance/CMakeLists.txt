add_subdirectory(harness)

sarek_add_test(sarek-conformance
  AccessTest.cpp
  AlgorithmsTest.cpp
  ArraysTest.cpp
  BarrierTest.cpp
  ControlFlowTest.cpp
  ConvergenceTest.cpp
  ConversionTest.cpp
  ExitsTest.cpp
  FloatTest.cpp
  FunctionTest.cpp
  IdsTest.cpp
  IntegerTest.cpp
  LaunchErrorTest.cpp
  MemRefTest.cpp
  Operations.cpp
  Support.cpp
  LINK SarekTestHarness)
target_precompile_headers(sarek-conformance-objects PRIVATE Support.h)
install(TARGETS sarek-conformance)
