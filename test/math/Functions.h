// The functions under test, with their limits and their references in MPFR.

#ifndef SAREK_TEST_MATH_FUNCTIONS_H
#define SAREK_TEST_MATH_FUNCTIONS_H

#include <array>
#include <functional>
#include <mpfr.h>
#include <string>
#include <vector>

namespace sarek::test {

/// A function ignores those that it does not take.
using Operands = std::array<double, 3>;

struct Function {
  std::string name;
  int arity;
  /// In ULP of f32 and f64. Zero demands the correctly rounded result.
  double limit;
  /// MLIR that computes %r from %x, %y and %z of type $T, with flags $FLAGS.
  std::string code;
  /// Rounds towards zero, and returns MPFR's sign of the error.
  std::function<int(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr)> reference;
  /// If set, errors count in ULP of a result that is at least as large as this
  /// says. It is for roots at which only the absolute error is small.
  double (*getLeastScale)(const Operands &) = nullptr;

  /// The result, rounded to odd, so that any format can round it once more.
  long double exact(const Operands &operands) const;
};

/// Every function of `sarek.math` but nextafter, which MPFR lacks for these
/// formats and the conformance suite tests. frexp has an entry for each result.
const std::vector<Function> &getMathFunctions();
/// The ops of `arith` and `math` that narrow floats must round correctly.
const std::vector<Function> &getArithmetic();
std::vector<std::string> getNames(const std::vector<Function> &functions);
/// Searches both lists, and throws for an unknown name.
const Function &findFunction(const std::string &name);

} // namespace sarek::test

#endif // SAREK_TEST_MATH_FUNCTIONS_H
