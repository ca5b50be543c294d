// Runs kernels as they are written, with every check. It shares no lowering
// with the back ends, which makes it the oracle for them.

#ifndef SAREK_INTERPRETER_INTERPRETER_H
#define SAREK_INTERPRETER_INTERPRETER_H

#include "sarek/Dialect/Ops.h"

#include <functional>

namespace sarek::interpreter {

using Dim3 = std::array<int32_t, 3>;

struct Argument {
  /// A value's bytes, or a buffer's element whose indices are all zero.
  std::byte *data = nullptr;
  SmallVector<int64_t> shape;
  /// In elements.
  SmallVector<int64_t> strides;
};

struct ThreadId {
  Dim3 block{};
  Dim3 thread{};
};

struct Launch {
  SmallVector<Type> typeArguments;
  Dim3 grid{};
  Dim3 block{};
  SmallVector<Argument> arguments;
  /// Receives a `sarek.printf`. An integer is extended to 64 bits as its
  /// conversion wants, and a float comes as the bits of a double.
  std::function<void(StringRef format, ArrayRef<uint64_t> values)> print;
  /// Each op that this thread runs gives a line to `trace`.
  std::optional<ThreadId> traced;
  std::function<void(StringRef line)> trace;
};

/// Runs `kernel`, whose module has been verified and is not changed. The result
/// describes the first fault, race or broken promise, if there is one, as
/// "file:line:column: error: ..." and notes.
std::optional<std::string> run(KernelOp kernel, const Launch &launch);

} // namespace sarek::interpreter

#endif // SAREK_INTERPRETER_INTERPRETER_H
