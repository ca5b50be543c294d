// The fixture of tests that evaluate math functions on every target.

#ifndef SAREK_TEST_MATH_MATHTEST_H
#define SAREK_TEST_MATH_MATHTEST_H

#include "Formats.h"
#include "Functions.h"
#include "Harness.h"

namespace sarek::test {

class MathTest : public DeviceTest {
public:
  /// Makes the tests "suite.NAME/target", which check the function of each name
  /// in each format, and print the worst error.
  static bool registerAccuracy(const char *suite,
                               const std::vector<std::string> &names,
                               const std::vector<Format> &formats);

protected:
  enum class Mode : uint8_t {
    Plain,
    /// With `fastmath<afn>`.
    Fast,
    /// The operands, of which there is one set, are constants in the kernel.
    Constant
  };

  /// For each function in turn, its result for each set of operands.
  std::vector<double> evaluate(const std::vector<Function> &functions,
                               const Format &format,
                               const std::vector<Operands> &operands,
                               Mode mode = Mode::Plain);
  void checkAccuracy(const Function &function, const Format &format);
  /// Whether the device may take `x` for zero when it computes in `format`.
  bool mayFlush(long double x, const Format &format) const;

private:
  template <typename T>
  std::vector<double> evaluateAs(const std::string &source, size_t outputs,
                                 const std::vector<Operands> &operands);
};

/// "pow(2 (0x1p+1), 3 (0x1.8p+1))".
std::string describeCall(const Function &function, const Operands &operands);

} // namespace sarek::test

#endif // SAREK_TEST_MATH_MATHTEST_H
