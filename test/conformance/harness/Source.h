// Kernels as text, and the shorthands that keep that text short.

#ifndef SAREK_TEST_SOURCE_H
#define SAREK_TEST_SOURCE_H

#include <map>
#include <string>
#include <vector>

namespace sarek::test {

/// Replaces each `$NAME` that `values` has, where a name is a run of capitals.
/// The replacements are searched in turn.
std::string substitute(const std::string &text,
                       const std::map<std::string, std::string> &values);

/// Defines these names, without moving any line:
///   %c7  %i-7  %l7  %f0.5  %true  %false    index, i32, i64, f32, i1 constants
///   !ints  !longs  !floats                  memref<?x...> of i32, i64, f32
///   #shared                                 #gpu.address_space<workgroup>
/// A function's body must open at the end of a line.
std::string expandShorthands(const std::string &text);

/// A kernel within the modules that are linked to make it. Messages call the
/// modules "test0.mlir", "test1.mlir" and so on.
struct Kernel {
  Kernel(const char *text) : modules{text} {}
  Kernel(const std::string &text) : modules{text} {}
  explicit Kernel(std::vector<std::string> texts) : modules(std::move(texts)) {}

  /// Chooses one of several kernels.
  Kernel named(const std::string &kernelName) const;
  Kernel unchecked() const;

  std::vector<std::string> modules;
  std::string name;
  bool isChecked = true;
};

/// "test0.mlir:LINE:", for the first line of `text` that holds `fragment`.
std::string locate(const std::string &text, const std::string &fragment);

} // namespace sarek::test

#endif // SAREK_TEST_SOURCE_H
