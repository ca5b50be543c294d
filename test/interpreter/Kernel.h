// Runs a kernel, given as text, on the interpreter.

#ifndef SAREK_TEST_INTERPRETER_KERNEL_H
#define SAREK_TEST_INTERPRETER_KERNEL_H

#include "sarek/Interpreter/Interpreter.h"

#include <gtest/gtest.h>

namespace sarek::interpreter {

/// A kernel `k` with the buffers `%a` and `%b` of type `!buffer`. It starts
/// with the thread's, block's and global id in `%t`, `%k` and `%g`, the first
/// also as the i32 `%ti`; `%first` and `%lead`, true in thread 0 and in block
/// 0; the indices `%c0`, `%c1` and `%c2`; the i32s `%zero`, `%one` and `%two`;
/// and 64 shared i32s in `%tile` of type `!tile`.
struct Kernel {
  static constexpr int64_t kElements = 256;

  /// Returns the error, or nothing. Locations in the body read "body:LINE",
  /// with the line after the opening quote of a raw string being 1, and those
  /// in `functions` likewise.
  std::string run(int32_t blocks, int32_t threads);

  std::string body;
  std::string functions;
  /// Elements that `%b` starts after `%a`, if they are to share memory.
  std::optional<int64_t> overlap;
  std::optional<ThreadId> traced;

  std::vector<int32_t> a = std::vector<int32_t>(2 * kElements);
  std::vector<int32_t> b = std::vector<int32_t>(kElements);
  std::vector<std::string> trace;
  std::vector<uint64_t> printed;
};

/// Whether `text` has all of the parts, in order.
testing::AssertionResult says(const std::string &text,
                              std::initializer_list<StringRef> parts);

} // namespace sarek::interpreter

#endif // SAREK_TEST_INTERPRETER_KERNEL_H
