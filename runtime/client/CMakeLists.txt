# Code on top of the runtime's C API, which each of its users links for itself.
# The Python extension also builds this folder alone, so it needs only headers.
add_library(SarekClient STATIC Staging.cpp)
target_include_directories(SarekClient PUBLIC include ../abi/include
  PRIVATE ../include)
set_target_properties(SarekClient PROPERTIES POSITION_INDEPENDENT_CODE ON)
