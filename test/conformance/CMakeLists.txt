add_subdirectory(harness)

sarek_add_test(sarek-conformance
  AccessTest.cpp
  AlgorithmsTest.cpp
  ArraysTest.cpp
  AtomicTest.cpp
  BarrierChoiceTest.cpp
  BarrierTest.cpp
  CollectiveTest.cpp
  ComplexTest.cpp
  ControlFlowTest.cpp
  ConvergenceTest.cpp
  ConversionTest.cpp
  ExitsTest.cpp
  FaultTest.cpp
  FloatTest.cpp
  FunctionTest.cpp
  GenericsTest.cpp
  Groups.cpp
  HarnessTest.cpp
  IdsTest.cpp
  ImportMatrixTest.cpp
  ImportTest.cpp
  IntegerTest.cpp
  IntrinsicTest.cpp
  LaunchErrorTest.cpp
  MemRefTest.cpp
  Operations.cpp
  PrintTest.cpp
  RecordTest.cpp
  RecursionTest.cpp
  Support.cpp
  TailCallTest.cpp
  TileMemoryTest.cpp
  TileProductTest.cpp
  TileValueTest.cpp
  VariantTest.cpp
  WarpTest.cpp
  WrappingLoopsTest.cpp
  LINK SarekTestHarness)
target_precompile_headers(sarek-conformance-objects PRIVATE Support.h)
install(TARGETS sarek-conformance)
