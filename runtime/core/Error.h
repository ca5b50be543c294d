// Inside the runtime an error is an exception; at the C API it becomes a value.

#ifndef SAREK_RUNTIME_CORE_ERROR_H
#define SAREK_RUNTIME_CORE_ERROR_H

#include "sarek-abi/Text.h"
#include "sarek-runtime/Runtime.h"

struct SarekError {
  SarekErrorCode code;
  std::string message;
};

namespace sarek::runtime {

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(SarekErrorCode code,
                                                 const Parts &...parts) {
  throw SarekError{code, abi::concat(parts...)};
}

/// Frees and throws what a C function returned, unless that is null.
void check(SarekError *error);

/// The pointee of a parameter of the C API.
template <typename T>
T &require(T *pointer, const char *name) {
  if (!pointer)
    fail(SAREK_ERROR_ARGUMENT, "'", name, "' must not be NULL");
  return *pointer;
}

/// The exception that is being handled, as an error for the caller to free.
SarekError *captureException() noexcept;

/// Runs the body of a C function.
template <typename Body>
SarekError *guard(Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return captureException();
  }
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_ERROR_H
