// Logarithms. All write x as 2^e (1 + f), with 1 + f within sqrt(2) of 1.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

namespace {
struct Reduced {
  Real e, f;
};
} // namespace

static Reduced reduce(Real x, Split (*splitter)(Real, double) = split) {
  auto [significand, exponent] = splitter(x, x.pick(kSqrtHalf)[0]);
  return {toReal(exponent), significand - 1};
}

/// (log(1 + f) - f) / f.
static Real relativeTail(Real f) { return polynomial(f, kLog1p) * f; }

/// Replaces the logarithm of an `x` that is not positive and finite.
static Real withSpecialCases(Real x, Real logarithm) {
  // Negative numbers, NaNs and infinity have the largest bit patterns, and the
  // fma makes NaNs of all but the last.
  Bool ordinary = unsignedLess(toBits(x), x.getFormat().exponentMask());
  Real result = select(ordinary, logarithm, fma(x, kInfinity, kInfinity));
  return select(x == 0.0, -kInfinity, result);
}

Real log(Real x) {
  auto [e, f] = reduce(x);
  return withSpecialCases(x,
                          fma(e, x.pick(kLn2)[0], fma(relativeTail(f), f, f)));
}

/// log(1 + f) times a constant.
static Real scaledLog1p(Real f, const Series &constant) {
  std::span<const double> factor = f.pick(constant);
  return fma(f, factor[0], f * fma(relativeTail(f), factor[0], factor[1]));
}

Real log2(Real x) {
  auto [e, f] = reduce(x);
  return withSpecialCases(x, e + scaledLog1p(f, kLog2E));
}

Real log10(Real x) {
  auto [e, f] = reduce(x);
  std::span<const double> step = x.pick(kLog10Two);
  return withSpecialCases(
      x, fma(e, step[0], fma(e, step[1], scaledLog1p(f, kLog10E))));
}

Real log1p(Real x) {
  Real sum = 1 + x;
  auto [e, f] = reduce(sum, splitNormal);
  std::span<const double> ln2 = x.pick(kLn2);
  // What rounding took from the sum, times the logarithm's slope.
  Real lost = (x - (sum - 1)) / sum;
  Real small = fma(relativeTail(f), f, fma(e, ln2[1], lost));
  return copysign(withSpecialCases(sum, fma(e, ln2[0], f) + small), x);
}

DoubleWord logAsDoubleWord(Real x) {
  auto [e, f] = reduce(x);
  std::span<const double> third = x.pick(kThird), ln2 = x.pick(kLn2);
  // log(1 + f) = 2 atanh(s) = 2 (s + s^3 (1/3 + s^2 P(s^2))).
  DoubleWord s = f / exactSum(2, f);
  DoubleWord square = s * s;
  DoubleWord factor = exactSum(
      third[0], fma(polynomial(square.high, kAtanh), square.high, third[1]));
  DoubleWord atanh = s + square * s * factor;
  DoubleWord whole = DoubleWord{ln2[0], ln2[1]} * e;
  DoubleWord sum = whole + DoubleWord{atanh.high * 2, atanh.low * 2};
  return {withSpecialCases(x, sum.high), sum.low};
}

} // namespace sarek::formula
