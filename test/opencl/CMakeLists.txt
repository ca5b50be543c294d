sarek_add_test(sarek-opencl-tests BackendTest.cpp FaultTest.cpp FaultyLoader.cpp
  ../runtime/Support.cpp LINK sarek-runtime SarekAbi)
target_include_directories(sarek-opencl-tests-objects PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime")
target_include_directories(sarek-opencl-tests-objects SYSTEM PRIVATE
  "${SAREK_OPENCL_HEADERS}")
# The back end prefers a program's own entry points to the loader's.
target_link_options(sarek-opencl-tests PRIVATE
  "-Wl,--export-dynamic-symbol=cl[A-Z]*")
