sarek_add_test(sarek-opencl-tests BackendTest.cpp ../runtime/Support.cpp
  LINK sarek-runtime SarekAbi)
