// Inside the runtime an error is an exception; at the C API it becomes a value.

#ifndef SAREK_RUNTIME_CORE_ERROR_H
#define SAREK_RUNTIME_CORE_ERROR_H

#include "sarek-abi/Text.h"
#include "sarek-runtime/Runtime.h"

#include <memory>
#include <optional>
#include <vector>

struct SarekError {
  struct Mismatch {
    std::string expected, found;
    int32_t argument = -1;
  };
  /// `view` points into the strings.
  struct Diagnostic {
    std::string file, message;
    SarekDiagnostic view;
  };

  SarekErrorCode code;
  std::string message;
  std::optional<Mismatch> mismatch;
  std::vector<std::shared_ptr<const Diagnostic>> diagnostics;
};

namespace sarek::runtime {

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(SarekErrorCode code,
                                                 const Parts &...parts) {
  throw SarekError{code, abi::concat(parts...)};
}

/// Throws "kernel 'K', argument N: expected A, found B".
[[noreturn, gnu::cold]] void failMismatch(SarekErrorCode code,
                                          std::string_view kernel,
                                          SarekError::Mismatch mismatch);

/// Frees and throws what a C function returned.
[[noreturn, gnu::cold]] void rethrow(SarekError *error);

inline void check(SarekError *error) {
  if (error)
    rethrow(error);
}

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

/// For what cannot report a failure, such as freeing. A broken device repeats
/// it at the next synchronization.
template <typename Body>
void ignoreFailure(Body body) noexcept {
  sarekErrorFree(guard(body));
}

/// For C functions that cannot return an error: zero stands for any failure.
template <typename Query>
auto queryOrZero(Query query) {
  decltype(query()) result{};
  ignoreFailure([&] { result = query(); });
  return result;
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_ERROR_H
