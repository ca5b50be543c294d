// The C API's errors.

#include "core/Error.h"

#include <memory>

/// Needs no allocation, as its message fits inside a string.
static SarekError *getOutOfMemory() {
  static SarekError error{SAREK_ERROR_OUT_OF_MEMORY, "out of memory"};
  return &error;
}

SarekError *sarekErrorCreate(SarekErrorCode code, const char *message) {
  try {
    return new SarekError{code, message ? message : ""};
  } catch (const std::bad_alloc &) {
    return getOutOfMemory();
  }
}

SarekErrorCode sarekErrorCode(const SarekError *error) { return error->code; }

const char *sarekErrorMessage(const SarekError *error) {
  return error->message.c_str();
}

void sarekErrorFree(SarekError *error) {
  if (error != getOutOfMemory())
    delete error;
}

namespace sarek::runtime {

void check(SarekError *error) {
  if (!error)
    return;
  std::unique_ptr<SarekError, decltype(&sarekErrorFree)> owner(error,
                                                               sarekErrorFree);
  throw SarekError(*error);
}

SarekError *captureException() noexcept {
  try {
    throw;
  } catch (const SarekError &error) {
    return sarekErrorCreate(error.code, error.message.c_str());
  } catch (const std::bad_alloc &) {
    return getOutOfMemory();
  } catch (const std::exception &error) {
    return sarekErrorCreate(SAREK_ERROR_INTERNAL, error.what());
  } catch (...) {
    return sarekErrorCreate(SAREK_ERROR_INTERNAL, "an unknown exception");
  }
}

} // namespace sarek::runtime
