// What the files of the engine's C API share.

#ifndef SAREK_LIB_CAPI_SUPPORT_H
#define SAREK_LIB_CAPI_SUPPORT_H

#include "sarek/Engine/Kernel.h"

struct SarekOutput {
  std::string code;
  std::vector<std::string> signatures;
};

namespace sarek::capi {

inline engine::Module *unwrap(const SarekModule *module) {
  return reinterpret_cast<engine::Module *>(const_cast<SarekModule *>(module));
}

/// Runs `work` unless `valid` is false, and lets no exception out.
inline engine::Error guard(const char *function, bool valid,
                           function_ref<engine::Error()> work) {
  try {
    if (valid)
      return work();
    return engine::makeError(SAREK_ERROR_ARGUMENT,
                             Twine(function) + " was given a null pointer");
  } catch (const std::bad_alloc &) {
    return sarekErrorCreate(SAREK_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception &exception) {
    return sarekErrorCreate(SAREK_ERROR_INTERNAL, exception.what());
  }
}

/// Like `guard`, but also makes `output` from what `work` has filled in.
engine::Error produce(const char *function, bool valid, SarekOutput **output,
                      function_ref<engine::Error(Binary &)> work);

} // namespace sarek::capi

#endif // SAREK_LIB_CAPI_SUPPORT_H
