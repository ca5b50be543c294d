// Chooses operands. They are the same on every run and every machine.

#include "Samples.h"

#include <cmath>
#include <cstdlib>
#include <map>
#include <numbers>
#include <random>

namespace sarek::test {

using std::numbers::ln10, std::numbers::ln2, std::numbers::pi,
    std::numbers::sqrt2;

static long getRandomCount() {
  const char *text = std::getenv("SAREK_MATH_SAMPLES");
  return text ? std::stol(text) : 4000;
}

static std::vector<double> withNegatives(const std::vector<double> &values) {
  std::vector<double> both = values;
  for (double value : values)
    both.push_back(-value);
  return both;
}

static std::vector<double> getSpecialValues(const Format &format) {
  return withNegatives({0, format.ulp(0), format.smallestNormal(), 0.5, 1, 3,
                        format.largest(), INFINITY, NAN});
}

static std::vector<double> getBoundaries(const Format &format) {
  std::vector<double> points = {
      0, 0.4375, 20, 0x1p17, 0x1p31, 0x1p40, 0x1p60, format.smallestNormal(),
      format.largest(), sqrt2, sqrt2 / 2, sqrt2 - 1, 1 - sqrt2 / 2,
      // The f32 and the f64 that come closest to a multiple of pi/2.
      std::ldexp(16367173.0, 72), std::ldexp(6381956970095103.0, 797)};
  for (int k = 1; k <= 16; ++k)
    for (double step : {0.5, pi / 4, ln2 / 2, 5216 * pi})
      points.push_back(k * step);
  // Where results overflow, become denormal or vanish, and fractions end.
  for (int k = -2; k <= 2; ++k) {
    points.push_back(std::ldexp(1.0, format.digits + k));
    for (double step : {1.0, ln2, ln2 / ln10})
      for (int exponent : {format.maxExponent, format.digits,
                           format.maxExponent + format.digits})
        points.push_back((exponent + k) * step);
  }
  std::vector<double> values;
  for (double point : points)
    for (double steps : {-2.0, -1.0, -0.5, 0.0, 1.0, 2.0})
      values.push_back(point + steps * format.ulp(point));
  return withNegatives(values);
}

namespace {
class Sampler {
public:
  explicit Sampler(const Format &format) : format(format) {}

  /// Every other draw is one that is hard for this function in particular.
  Operands draw(const std::string &name) {
    Operands operands = {number(), number(), number()};
    if (between(0, 1) == 0)
      sharpen(name, operands);
    return operands;
  }

private:
  // The standard fixes the engine's output, but not that of distributions.
  int between(int low, int high) { return low + engine() % (high - low + 1); }
  double unit() { return std::ldexp(static_cast<int64_t>(engine()), -63); }
  double scaled(int low, int high) {
    double significand = unit();
    return std::ldexp(significand, between(low, high));
  }
  int reach() const { return format.maxExponent + format.digits; }

  double number() {
    switch (between(0, 4)) {
    case 0:
      return format.round(scaled(-reach(), format.maxExponent + 1));
    case 1:
      return format.round(scaled(0, 1));
    case 2:
      return format.round(scaled(-11, 11));
    case 3:
      return format.round(1 + scaled(-format.digits, 0));
    default:
      return format.round(scaled(-format.digits, format.digits));
    }
  }

  void sharpen(const std::string &name, Operands &operands) {
    auto &[x, y, z] = operands;
    if (name == "sin" || name == "cos" || name == "tan")
      x = std::rint(scaled(0, 45)) * std::numbers::pi_v<long double> / 4;
    else if (name.starts_with("exp") || name == "sinh" || name == "cosh")
      x = unit() * reach();
    else if (name == "erfc")
      x = unit() * std::sqrt(reach());
    else if (name.ends_with("gamma"))
      x = gammaOperand();
    else if (name == "remainder" && between(0, 1) == 0)
      x = tieFor(y = std::rint(scaled(0, format.digits / 2)));
    else if (name == "pow")
      y = exponentFor(x);
    else if (name == "ldexp")
      y = between(-2 * reach(), 2 * reach());
    else if (name.ends_with("fma"))
      z = addendFor(x, y);
    else
      y = x * scaled(-format.digits, format.digits);
  }

  double gammaOperand() {
    // The first of lgamma's roots below zero.
    constexpr std::array kRoots = {-2.4570247382208006, -2.7476826467274127,
                                   -3.1435808883499801, -3.9552942848585979,
                                   -4.0393618397405369, -4.9915446405600477};
    double offset = scaled(-format.digits, 0);
    switch (between(0, 5)) {
    case 0:
      return kRoots[between(0, kRoots.size() - 1)] + offset;
    case 1:
      return between(1, 2) + offset;
    case 2:
      return between(-reach() / 4, 0) + offset;
    case 3:
      return format.largest() * scaled(-12, 0);
    case 4:
      return unit() * 8;
    default:
      return unit() * reach() / 4;
    }
  }

  /// Lies halfway between two multiples of the divisor.
  double tieFor(double divisor) { return (between(-999, 999) + 0.5) * divisor; }

  /// Spreads the power over the whole range.
  double exponentFor(double base) {
    double exponent = unit() * reach() / std::log2(std::fabs(base));
    return base < 0 ? std::rint(exponent) : exponent;
  }

  /// Cancels the product, or is so small that it only breaks a tie.
  double addendFor(double x, double y) {
    return between(0, 1) == 0 ? -x * y : x * y * scaled(-60, -format.digits);
  }

  const Format &format;
  std::mt19937_64 engine;
};
} // namespace

static std::vector<Operands> getFixedOperands(int arity, const Format &format) {
  std::vector<double> specials = getSpecialValues(format), one = {1};
  std::vector<Operands> all;
  for (double x : specials)
    for (double y : arity > 1 ? specials : one)
      for (double z : arity > 2 ? specials : one)
        all.push_back({x, y, z});
  for (double value : getBoundaries(format)) {
    all.push_back({value, 3, 1});
    if (arity > 1)
      all.push_back({-1, value, 1});
  }
  return all;
}

static std::vector<Operands> chooseOperands(const Function &function,
                                            const Format &format) {
  std::vector<Operands> all = getFixedOperands(function.arity, format);
  Sampler sampler(format);
  for (long i = getRandomCount(); i > 0; --i)
    all.push_back(sampler.draw(function.name));
  for (Operands &operands : all)
    for (double &operand : operands)
      operand = format.round(operand);
  return all;
}

static Samples makeSamples(const Function &function, const Format &format) {
  Samples samples = {chooseOperands(function, format), {}};
  for (const Operands &operands : samples.operands)
    samples.exact.push_back(function.exact(operands));
  return samples;
}

const Samples &getSamples(const Function &function, const Format &format) {
  // A function's tests follow one another, and MPFR is their slowest part.
  static std::string cachedFunction;
  static std::map<std::string, Samples> cache;
  if (cachedFunction != function.name)
    cache.clear();
  cachedFunction = function.name;
  if (!cache.contains(format.name))
    cache[format.name] = makeSamples(function, format);
  return cache[format.name];
}

} // namespace sarek::test
