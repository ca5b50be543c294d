// Builds kernels that call math functions, and compares them with MPFR.

#include "MathTest.h"
#include "Samples.h"

#include <algorithm>
#include <cstdio>

namespace sarek::test {

constexpr const char *kFunction = R"(
  func.func @$NAME(%x: $T, %y: $T, %z: $T) -> $T {
    $CODE
    return %r : $T
  })";

constexpr const char *kKernel = R"(
  sarek.kernel @evaluate(%out: memref<?x?x$T>, %in: memref<?x?x$T>) {
    %i = sarek.global_id x
    %count = memref.dim %in, %c1 : memref<?x?x$T>
    %inside = arith.cmpi slt, %i, %count : index
    scf.if %inside {
      %x = $X
      %y = $Y
      %z = $Z
      $CALLS
    }
    sarek.return
  })";

constexpr const char *kCall = R"(
      %r$K = func.call @$NAME(%x, %y, %z) : ($T, $T, $T) -> $T
      memref.store %r$K, %out[%c$K, %i] : memref<?x?x$T>)";

static std::string spellLoad(int operand) {
  return "memref.load %in[%c" + std::to_string(operand) +
         ", %i] : memref<?x?x$T>";
}

static std::string spellConstant(double value) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "arith.constant %.17e : $T", value);
  return text.data();
}

template <typename T>
std::vector<double>
MathTest::evaluateAs(const std::string &source, size_t outputs,
                     const std::vector<Operands> &operands) {
  int64_t count = operands.size(), inputs = Operands().size();
  std::vector<T> columns;
  for (int64_t k = 0; k < inputs; ++k)
    for (const Operands &each : operands)
      columns.push_back(each[k]);
  Array<T> out = output<T>(outputs * count);
  launch(source, cover(count, 128),
         {out.as({static_cast<int64_t>(outputs), count}),
          upload(columns).as({inputs, count})});
  std::vector<T> results = out.read();
  return {results.begin(), results.end()};
}

std::vector<double> MathTest::evaluate(const std::vector<Function> &functions,
                                       const Format &format,
                                       const std::vector<Operands> &operands,
                                       Mode mode) {
  std::string text, calls;
  for (size_t k = 0; k < functions.size(); ++k) {
    std::map<std::string, std::string> names = {{"K", std::to_string(k)},
                                                {"NAME", "function$K"},
                                                {"CODE", functions[k].code}};
    text += substitute(kFunction, names);
    calls += substitute(kCall, names);
  }
  auto operand = [&](int k) {
    return mode == Mode::Constant ? spellConstant(operands[0][k])
                                  : spellLoad(k);
  };
  std::string source = substitute(
      text + kKernel, {{"T", format.name},
                       {"FLAGS", mode == Mode::Fast ? "fastmath<afn>" : ""},
                       {"X", operand(0)},
                       {"Y", operand(1)},
                       {"Z", operand(2)},
                       {"CALLS", calls}});
  auto evaluator = format.digits == kF64.digits ? &MathTest::evaluateAs<double>
                   : format.digits == kF32.digits ? &MathTest::evaluateAs<float>
                   : format.digits == kF16.digits
                       ? &MathTest::evaluateAs<Half>
                       : &MathTest::evaluateAs<BFloat>;
  return (this->*evaluator)(source, functions.size(), operands);
}

std::string describeCall(const Function &function, const Operands &operands) {
  std::string text = function.name;
  for (int k = 0; k < function.arity; ++k)
    text += (k == 0 ? "(" : ", ") + describe(operands[k]);
  return text + ")";
}

/// A narrow float is the rounded result in f32.
static double getLimit(const Function &function, const Format &format) {
  if (format.digits >= kF32.digits || function.limit == 0)
    return function.limit;
  return 0.5 + std::ldexp(function.limit, format.digits - kF32.digits);
}

/// C99 leaves no room for error at zeros, infinities and NaNs.
static bool isSpecial(const Function &function, const Operands &operands) {
  return std::any_of(operands.begin(), operands.begin() + function.arity,
                     [](double x) { return x == 0 || !std::isfinite(x); });
}

bool MathTest::mayFlush(long double x, const Format &format) const {
  // An f16 is computed as an f32, where it is normal.
  bool isWide = format.digits == kF64.digits;
  return x != 0 && std::fabs(x) < (isWide ? kF64 : kF32).smallestNormal() &&
         !keepsDenormals(getDevice(), isWide ? 64 : 32);
}

void MathTest::checkAccuracy(const Function &function, const Format &format) {
  const auto &[operands, exact] = getSamples(function, format);
  std::vector<double> results = evaluate({function}, format, operands);
  if (!hasResults())
    return;
  auto isAtRisk = [&](long double x) { return mayFlush(x, format); };
  double worst = 0;
  size_t worstAt = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    if (isAtRisk(exact[i]) || std::ranges::any_of(operands[i], isAtRisk))
      continue;
    double error = format.error(results[i], exact[i]);
    double scale =
        function.getLeastScale ? function.getLeastScale(operands[i]) : 0;
    if (std::fabs(exact[i]) < scale && std::isfinite(results[i]))
      error = std::fabs(results[i] - exact[i]) / format.ulp(scale);
    if (function.limit == 0 || isSpecial(function, operands[i]))
      error = isSame(results[i], format.round(exact[i])) ? 0 : INFINITY;
    if (error > worst) {
      worst = error;
      worstAt = i;
    }
  }
  double limit = getLimit(function, format);
  std::printf("worst error: %-14s %-4s %-11s %5.2f ULP, limit %.4g\n",
              function.name.c_str(), format.name, getTarget().name.c_str(),
              worst, limit);
  EXPECT_LE(worst, limit) << describeCall(function, operands[worstAt]) << " in "
                          << format.name << " is " << describe(results[worstAt])
                          << ", expected "
                          << describe(format.round(exact[worstAt]));
}

bool MathTest::registerAccuracy(const char *suite,
                                const std::vector<std::string> &names,
                                const std::vector<Format> &formats) {
  // The harness makes tests from a plain function, so each finds its subject by
  // its own name.
  static std::map<std::string, std::vector<Format>> formatsOfSuite;
  struct Accuracy final : MathTest {
    void run() override {
      const auto *info = testing::UnitTest::GetInstance()->current_test_info();
      std::string test = info->name();
      const Function &function = findFunction(test.substr(0, test.find('/')));
      for (const Format &format : formatsOfSuite[info->test_suite_name()])
        checkAccuracy(function, format);
    }
  };
  formatsOfSuite[suite] = formats;
  for (const std::string &function : names)
    registerTest(suite, findFunction(function).name.c_str(), __FILE__, __LINE__,
                 []() -> DeviceTest * { return new Accuracy; });
  return true;
}

} // namespace sarek::test
