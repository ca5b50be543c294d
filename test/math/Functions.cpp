// The table of functions. No limit is above that of OpenCL 3.0's full profile.

#include "Functions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace sarek::test {

using In = mpfr_srcptr;
constexpr mpfr_rnd_t kDown = MPFR_RNDZ;

long double Function::exact(const Operands &operands) const {
  constexpr int kPrecision = 64;
  static_assert(std::numeric_limits<long double>::digits >= kPrecision);
  mpfr_t result, x, y, z;
  mpfr_inits2(kPrecision, result, x, y, z, nullptr);
  mpfr_set_d(x, operands[0], kDown);
  mpfr_set_d(y, operands[1], kDown);
  mpfr_set_d(z, operands[2], kDown);
  bool inexact = reference(result, x, y, z) != 0;
  if (inexact && mpfr_min_prec(result) < kPrecision)
    (mpfr_signbit(result) ? mpfr_nextbelow : mpfr_nextabove)(result);
  long double value = mpfr_get_ld(result, MPFR_RNDN);
  mpfr_clears(result, x, y, z, nullptr);
  return value;
}

/// A name with a dot is that of an op; any other is one of `sarek.math`.
static std::string spell(const std::string &name, const std::string &operands) {
  bool isOp = name.find('.') != std::string::npos;
  return (isOp ? "%r = " : "%r = sarek.math ") + name + " " + operands +
         " $FLAGS : $T";
}

static Function define(const std::string &name, double limit,
                       int (*reference)(mpfr_ptr, In, mpfr_rnd_t)) {
  return {name, 1, limit, spell(name, "%x"),
          [=](mpfr_ptr r, In x, In, In) { return reference(r, x, kDown); }};
}

static Function define(const std::string &name, double limit,
                       int (*reference)(mpfr_ptr, In, In, mpfr_rnd_t)) {
  return {
      name, 2, limit, spell(name, "%x, %y"),
      [=](mpfr_ptr r, In x, In y, In) { return reference(r, x, y, kDown); }};
}

static Function defineFma(const std::string &name) {
  return {
      name, 3, 0, spell(name, "%x, %y, %z"),
      [](mpfr_ptr r, In x, In y, In z) { return mpfr_fma(r, x, y, z, kDown); }};
}

/// MPFR departs from IEEE 754 for -0.
static int rsqrt(mpfr_ptr r, In x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) ? mpfr_ui_div(r, 1, x, mode)
                        : mpfr_rec_sqrt(r, x, mode);
}

/// All NaNs among the samples are positive, but MPFR's have no definite sign.
static int copySign(mpfr_ptr r, In x, In y, mpfr_rnd_t mode) {
  return mpfr_setsign(r, x, !mpfr_nan_p(y) && mpfr_signbit(y), mode);
}

/// The exponent is a float, which the kernel converts with saturation.
static int scale(mpfr_ptr r, In x, In y, In) {
  return mpfr_mul_2si(r, x, std::clamp(mpfr_get_si(y, kDown), -9999L, 9999L),
                      kDown);
}

static int fraction(mpfr_ptr r, In x, In, In) {
  mpfr_exp_t exponent = 0;
  return mpfr_frexp(&exponent, r, x, kDown);
}

static int exponent(mpfr_ptr r, In x, In, In) {
  return mpfr_set_si(r, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0, kDown);
}

static int logGamma(mpfr_ptr r, In x, mpfr_rnd_t mode) {
  int sign = 0;
  return mpfr_lgamma(r, &sign, x, mode);
}

static Function defineLogGamma() {
  Function function = define("lgamma", 2, logGamma);
  function.getLeastScale = [](const Operands &x) {
    return x[0] < -2 ? 0.125 : 0;
  };
  return function;
}

const std::vector<Function> &getMathFunctions() {
  static const std::vector<Function> functions = {
      define("sin", 4, mpfr_sin),
      define("cos", 4, mpfr_cos),
      define("tan", 5, mpfr_tan),
      define("asin", 4, mpfr_asin),
      define("acos", 4, mpfr_acos),
      define("atan", 5, mpfr_atan),
      define("atan2", 6, mpfr_atan2),
      define("sinh", 4, mpfr_sinh),
      define("cosh", 4, mpfr_cosh),
      define("tanh", 5, mpfr_tanh),
      define("asinh", 4, mpfr_asinh),
      define("acosh", 4, mpfr_acosh),
      define("atanh", 4, mpfr_atanh),
      define("sqrt", 0, mpfr_sqrt),
      define("rsqrt", 2, rsqrt),
      define("cbrt", 2, mpfr_cbrt),
      define("exp", 3, mpfr_exp),
      define("exp2", 3, mpfr_exp2),
      define("exp10", 3, mpfr_exp10),
      define("expm1", 3, mpfr_expm1),
      define("log", 3, mpfr_log),
      define("log2", 3, mpfr_log2),
      define("log10", 3, mpfr_log10),
      define("log1p", 2, mpfr_log1p),
      define("pow", 16, mpfr_pow),
      define("hypot", 4, mpfr_hypot),
      define("erf", 16, mpfr_erf),
      define("erfc", 4, mpfr_erfc),
      define("gamma", 2, mpfr_gamma),
      defineLogGamma(),
      define("floor", 0, mpfr_rint_floor),
      define("ceil", 0, mpfr_rint_ceil),
      define("trunc", 0, mpfr_rint_trunc),
      define("round", 0, mpfr_rint_round),
      define("rint", 0, mpfr_rint_roundeven),
      define("abs", 0, mpfr_abs),
      define("fmin", 0, mpfr_min),
      define("fmax", 0, mpfr_max),
      define("fmod", 0, mpfr_fmod),
      define("remainder", 0, mpfr_remainder),
      define("copysign", 0, copySign),
      defineFma("fma"),
      {"ldexp", 2, 0,
       "%n = arith.fptosi %y : $T to i32 " + spell("ldexp", "%x, %n"), scale},
      {"frexp", 1, 0, "%r, %n = sarek.math frexp %x $FLAGS : $T", fraction},
      {"frexp_exponent", 1, 0,
       "%m, %n = sarek.math frexp %x $FLAGS : $T "
       "%r = arith.sitofp %n : i32 to $T",
       exponent},
  };
  return functions;
}

const std::vector<Function> &getArithmetic() {
  static const std::vector<Function> functions = {
      define("arith.addf", 0, mpfr_add),
      define("arith.subf", 0, mpfr_sub),
      define("arith.mulf", 0, mpfr_mul),
      define("arith.divf", 0, mpfr_div),
      define("arith.remf", 0, mpfr_fmod),
      define("arith.negf", 0, mpfr_neg),
      define("arith.maxnumf", 0, mpfr_max),
      define("math.sqrt", 0, mpfr_sqrt),
      define("math.roundeven", 0, mpfr_rint_roundeven),
      defineFma("math.fma"),
  };
  return functions;
}

std::vector<std::string> getNames(const std::vector<Function> &functions) {
  std::vector<std::string> names;
  for (const Function &function : functions)
    names.push_back(function.name);
  return names;
}

const Function &findFunction(const std::string &name) {
  for (const auto *list : {&getMathFunctions(), &getArithmetic()})
    for (const Function &function : *list)
      if (function.name == name)
        return function;
  throw std::invalid_argument("no function is called " + name);
}

} // namespace sarek::test
