// Opens NVIDIA's driver at run time, and words its errors.

#include "backends/cuda/Driver.h"
#include "backends/Library.h"

namespace sarek::runtime::cuda {

static Driver openDriver() {
  void *library = openLibrary("libcuda.so.1", "NVIDIA's driver");
  const char *problem = "NVIDIA's driver is too old";
  Driver driver;
#define SAREK_BIND(name, suffix, ...)                                          \
  bind(driver.name, dlsym(library, #name suffix), #name suffix, problem);
  SAREK_CUDA_FUNCTIONS(SAREK_BIND)
#undef SAREK_BIND
#define SAREK_BIND(name, suffix, ...)                                          \
  driver.name =                                                                \
      reinterpret_cast<decltype(driver.name)>(dlsym(library, #name suffix));
  SAREK_CUDA_NEWER_FUNCTIONS(SAREK_BIND)
#undef SAREK_BIND
  return driver;
}

const Driver &getDriver() {
  static const Driver driver = openDriver();
  return driver;
}

std::string describe(Result result) {
  const char *name = nullptr;
  const char *text = nullptr;
  if (getDriver().cuGetErrorName(result, &name) != kSuccess ||
      getDriver().cuGetErrorString(result, &text) != kSuccess)
    return abi::concat("error ", result);
  return abi::concat(text, " (", name, ")");
}

void check(Result result, std::string_view action) {
  // A kernel's crash surfaces in whichever call comes next, and in all after.
  switch (result) {
  case kSuccess:
    return;
  case kIllegalAddress:
  case kMisalignedAddress:
    fail(SAREK_ERROR_FAULT, "a kernel crashed: ", describe(result),
         "; CUDA is lost to this process, and SAREK_CHECK=1 finds the access");
  case kLaunchTimeout:
  case kAssert:
  case kStackError:
  case kIllegalInstruction:
  case kInvalidAddressSpace:
  case kInvalidPc:
  case kLaunchFailed:
    fail(SAREK_ERROR_FAULT, "a kernel crashed: ", describe(result),
         "; CUDA is lost to this process");
  default:
    fail(result == kOutOfMemory ? SAREK_ERROR_OUT_OF_MEMORY
                                : SAREK_ERROR_DRIVER,
         "CUDA could not ", action, ": ", describe(result));
  }
}

} // namespace sarek::runtime::cuda
