// What every tool's `main` shares: how errors are raised and shown.

#ifndef SAREK_TOOLS_SUPPORT_TOOL_H
#define SAREK_TOOLS_SUPPORT_TOOL_H

#include "sarek-abi/Files.h"
#include "sarek-abi/Text.h"
#include "sarek-runtime/Runtime.h"

#include <functional>
#include <memory>

namespace sarek::tools {

using abi::concat;
using abi::counted;
using abi::join;
using abi::OutputFiles;
using abi::readFile;
using abi::readSource;

struct Failure : std::runtime_error {
  using runtime_error::runtime_error;

  SarekErrorCode code = SAREK_ERROR_ARGUMENT;
  /// The message already starts with its place in a source file.
  bool isLocated = false;
};

template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  throw Failure(concat(parts...));
}

/// Frees and throws what a function of the C API returned, unless that is null.
void check(SarekError *error);

/// Runs `body`, and puts "CONTEXT: " before the message of its failure.
template <typename Body>
auto within(std::string_view context, Body body) {
  try {
    return body();
  } catch (const Failure &failure) {
    if (failure.isLocated)
      throw;
    fail(context, ": ", failure.what());
  } catch (const abi::FileError &error) {
    fail(context, ": ", error.what());
  }
}

/// Owns a handle of the C API.
template <typename T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

/// Returns the exit status, after printing the message of a failure.
int runTool(std::string_view name, const std::function<void()> &body);

} // namespace sarek::tools

#endif // SAREK_TOOLS_SUPPORT_TOOL_H
