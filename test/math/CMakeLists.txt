find_library(SAREK_MPFR mpfr REQUIRED)
find_path(SAREK_MPFR_INCLUDE mpfr.h REQUIRED)

sarek_add_test(sarek-math-tests
  Accuracy.cpp
  Formats.cpp
  Functions.cpp
  MathTest.cpp
  NarrowFloats.cpp
  Samples.cpp
  LINK SarekTestHarness "${SAREK_MPFR}")
target_include_directories(sarek-math-tests-objects SYSTEM PRIVATE
  "${SAREK_MPFR_INCLUDE}")
