// Hands libFuzzer's inputs to a target.

#include "Fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  sarek::test::fuzz({data, size});
  return 0;
}
