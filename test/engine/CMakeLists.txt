sarek_add_test(sarek-engine-tests
  BackgroundTest.cpp
  BundleTest.cpp
  ExternalTest.cpp
  TunerTest.cpp
  VariantsTest.cpp
  # The libraries do not export these.
  "${PROJECT_SOURCE_DIR}/lib/Engine/Tuner.cpp"
  "${PROJECT_SOURCE_DIR}/runtime/backends/cpu/Relocations.cpp"
  LINK sarek sarek-runtime SarekAbi)
target_include_directories(sarek-engine-tests-objects PRIVATE
  "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}/runtime")
install(TARGETS sarek-engine-tests)
