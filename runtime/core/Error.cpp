// The C API's errors.

#include "core/Error.h"
#include "sarek-runtime/Cxx.h"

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

SarekError *sarekErrorCreateMismatch(SarekErrorCode code, const char *message,
                                     const char *expected, const char *found,
                                     int32_t argument) {
  return sarek::runtime::guard([&] {
    throw SarekError{
        code,
        message ? message : "",
        {{expected ? expected : "", found ? found : "", argument}}};
  });
}

const char *sarekErrorExpected(const SarekError *error) {
  return error->mismatch ? error->mismatch->expected.c_str() : nullptr;
}

const char *sarekErrorFound(const SarekError *error) {
  return error->mismatch ? error->mismatch->found.c_str() : nullptr;
}

int32_t sarekErrorArgument(const SarekError *error) {
  return error->mismatch ? error->mismatch->argument : -1;
}

void sarekErrorAddDiagnostic(SarekError *error,
                             const SarekDiagnostic *diagnostic) {
  if (error == getOutOfMemory())
    return;
  sarek::runtime::ignoreFailure([&] {
    auto copy = std::make_shared<SarekError::Diagnostic>();
    copy->file = diagnostic->file ? diagnostic->file : "";
    copy->message = diagnostic->message ? diagnostic->message : "";
    copy->view = {copy->file.c_str(), diagnostic->line, diagnostic->column,
                  copy->message.c_str()};
    error->diagnostics.push_back(std::move(copy));
  });
}

size_t sarekErrorDiagnosticCount(const SarekError *error) {
  return error->diagnostics.size();
}

const SarekDiagnostic *sarekErrorDiagnosticAt(const SarekError *error,
                                              size_t index) {
  return index < error->diagnostics.size() ? &error->diagnostics[index]->view
                                           : nullptr;
}

void sarekErrorFree(SarekError *error) {
  if (error != getOutOfMemory())
    delete error;
}

namespace sarek::runtime {

void failMismatch(SarekErrorCode code, std::string_view kernel,
                  SarekError::Mismatch mismatch) {
  std::string message = abi::concat(
      "kernel '", kernel, "'",
      mismatch.argument < 0 ? ""
                            : abi::concat(", argument ", mismatch.argument),
      ": expected ", mismatch.expected, ", found ", mismatch.found);
  throw SarekError{code, std::move(message), std::move(mismatch)};
}

void rethrow(SarekError *error) {
  cxx::Owned<SarekError, sarekErrorFree> owner(error);
  throw SarekError(*error);
}

SarekError *captureException() noexcept {
  try {
    throw;
  } catch (SarekError &error) {
    SarekError *moved = new (std::nothrow) SarekError(std::move(error));
    return moved ? moved : getOutOfMemory();
  } catch (const cxx::Error &error) {
    return guard([&] { throw SarekError(*error.get()); });
  } catch (const std::bad_alloc &) {
    return getOutOfMemory();
  } catch (const std::exception &error) {
    return sarekErrorCreate(SAREK_ERROR_INTERNAL, error.what());
  } catch (...) {
    return sarekErrorCreate(SAREK_ERROR_INTERNAL, "an unknown exception");
  }
}

} // namespace sarek::runtime
