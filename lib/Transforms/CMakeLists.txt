add_subdirectory(Math)

sarek_add_library(SarekTransforms
  BoundRecursion.cpp
  CallGraph.cpp
  CheckConvergence.cpp
  CheckDepth.cpp
  CheckSupported.cpp
  Control.cpp
  DefineArithmetic.cpp
  Desugar.cpp
  DeviceLog.cpp
  EmulateWarps.cpp
  ExpandCollectives.cpp
  ExpandMath.cpp
  Flatten.cpp
  FlattenAccesses.cpp
  FlattenAggregates.cpp
  FlattenViews.cpp
  Inline.cpp
  Inspect.cpp
  Link.cpp
  LowerFaults.cpp
  Monomorphize.cpp
  NormalizeLoops.cpp
  RunPasses.cpp
  SelectIntrinsics.cpp
  SizeArrays.cpp
  Specialize.cpp
  SplitGrid.cpp
  StructureExits.cpp
  TailRecursionToLoop.cpp
  LINK SarekAnalysis SarekMath MLIRPass)

# For the layout of the device's log.
target_include_directories(SarekTransforms PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime/abi/include")
