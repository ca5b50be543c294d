// Every function of sarek.math, in f32 and f64.

#include "MathTest.h"

namespace sarek::test {
namespace {

[[maybe_unused]] const bool registered = MathTest::registerAccuracy(
    "Accuracy", getNames(getMathFunctions()), {kF32, kF64});

SAREK_TEST_F(MathTest, Math, ConstantsGiveTheSameBits) {
  const std::vector<Function> &functions = getMathFunctions();
  const std::vector<Operands> cases = {{0.7071, 2.3, -1.9}, {-3e9, -3, 1e-40}};
  for (const Format &format : {kF32, kF64}) {
    std::vector<Operands> operands = cases;
    for (Operands &each : operands)
      for (double &operand : each)
        operand = format.round(operand);
    std::vector<double> loaded = evaluate(functions, format, operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      std::vector<double> expected;
      for (size_t k = 0; k < functions.size(); ++k)
        expected.push_back(loaded[k * operands.size() + i]);
      expectEqual(
          evaluate(functions, format, {operands[i]}, Mode::Constant), expected,
          [&](size_t k) { return describeCall(functions[k], operands[i]); });
    }
  }
}

// Upstream would fold its ops on constants with the host's library.
SAREK_TEST_F(MathTest, Math, UpstreamOpsGiveTheSameBits) {
  std::vector<Function> own, upstream;
  for (std::string name : {"asinh", "acosh", "atanh", "erfc"}) {
    own.push_back(findFunction(name));
    upstream.push_back(own.back());
    upstream.back().code = "%r = math." + name + " %x : $T";
  }
  for (const Format &format : {kF16, kF32, kF64})
    for (double x : {0.8125, 2.6875})
      expectEqual(evaluate(upstream, format, {{x}}, Mode::Constant),
                  evaluate(own, format, {{x}}));
}

SAREK_TEST_F(MathTest, Math, FactorialsAreExact) {
  for (const Format &format : {kF32, kF64}) {
    std::vector<Operands> operands;
    std::vector<double> expected;
    long double product = 1;
    for (int n = 1; format.round(product) == product; ++n) {
      operands.push_back({static_cast<double>(n)});
      expected.push_back(static_cast<double>(product));
      product *= n;
    }
    expectEqual(evaluate({findFunction("gamma")}, format, operands), expected);
  }
}

SAREK_TEST_F(MathTest, Math, FastMathStaysClose) {
  const std::vector<Function> &functions = getMathFunctions();
  std::vector<Operands> operands;
  for (int i = 1; i <= 96; ++i)
    for (double sign : {1, -1})
      operands.push_back({sign * i / 32, i % 9 * 0.5 - 2, 0.25});
  std::vector<double> results = evaluate(functions, kF32, operands, Mode::Fast);
  for (size_t at = 0; hasResults() && at < results.size(); ++at) {
    const Function &function = functions[at / operands.size()];
    const Operands &each = operands[at % operands.size()];
    double exact = function.exact(each);
    if (std::isfinite(exact))
      EXPECT_NEAR(results[at], exact, 0x1p-11 * std::fmax(1, std::fabs(exact)))
          << describeCall(function, each);
    else
      EXPECT_TRUE(isSame(results[at], exact)) << describeCall(function, each);
  }
}

} // namespace
} // namespace sarek::test
