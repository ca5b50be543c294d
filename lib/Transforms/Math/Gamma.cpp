// The gamma function and its logarithm. Both come from the logarithm in two
// words, which has bits to spare for the exponential and for cancellation.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

/// The first number of `leading`, with its low word, plus x P(x).
static DoubleWord polynomialAfter(const Series &leading, Real x,
                                  const Series &rest) {
  std::span<const double> first = x.pick(leading);
  return exactSum(first[0], fma(polynomial(x, rest), x, first[1]));
}

static DoubleWord getConstant(const Series &constant, Real like) {
  return {like.pick(constant)[0], like.pick(constant)[1]};
}

/// lgamma(2 + t) for a `t` within 1/2 of zero. It is a multiple of `t`, and so
/// keeps its relative accuracy at the root.
static DoubleWord lgammaNearTwo(Real t) {
  DoubleWord quadratic = polynomialAfter(kLgammaSquare, t, kLgamma);
  return (getConstant(kLgammaLinear, t) + quadratic * t) * t;
}

/// Stirling's formula, for a `z` of at least 5/2.
static DoubleWord lgammaOfLarge(Real z, DoubleWord logOfZ) {
  Real inverse = 1 / z;
  std::span<const double> constant = z.pick(kStirlingConstant);
  DoubleWord rest =
      exactSum(constant[0], fma(polynomial(inverse * inverse, kStirling),
                                inverse, constant[1]));
  // In this form no step overflows before the result does.
  auto [high, low] = exactSumInAnyOrder(logOfZ.high, -1);
  return addInAnyOrder(exactSum(z, -0.5) * DoubleWord{high, low + logOfZ.low},
                       rest);
}

/// sin(pi t) / pi for a `t` within 1/2 of zero.
static DoubleWord sinPiOverPi(Real t) {
  DoubleWord square = exactProduct(t, t);
  auto [high, low] = square * polynomialAfter(kSincSquare, square.high, kSinc);
  DoubleWord sinc = exactSum(1, high);
  return DoubleWord{sinc.high, sinc.low + low} * t;
}

/// log |gamma(x)|, which is unspecified for infinities and negative integers.
/// So is its low word where the high one is not finite.
static DoubleWord logGamma(Real x) {
  Bool reflected = x < -0.5;
  Real z = select(reflected, -x, x);
  Real n = rint(z), t = z - n;
  DoubleWord logOfZ = logAsDoubleWord(abs(z));
  DoubleWord zero{0.0, 0.0};

  // gamma(2 + t) is z gamma(z) for n = 1, and (1 + z) z gamma(z) for n = 0.
  DoubleWord small =
      addInAnyOrder(lgammaNearTwo(t), select(n < 2, -logOfZ, zero));
  DoubleWord direct = select(n > 2, lgammaOfLarge(z, logOfZ), small);

  // |gamma(-z)| = pi / (z |sin(pi z)| gamma(z)). A reflected z has n > 0, so
  // one logarithm serves both this divisor and 1 + z.
  DoubleWord divisor = select(reflected, sinPiOverPi(abs(t)) * z,
                              exactSum(1, select(n == 0.0, z, 0.0)));
  auto [high, low] = logAsDoubleWord(divisor.high);
  return addInAnyOrder(select(reflected, -direct, direct),
                       -DoubleWord{high, low + divisor.low / divisor.high});
}

/// Counts negative infinity as well.
static Bool isNegativeInteger(Real x) { return (x < 0.0) & (floor(x) == x); }

Real lgamma(Real x) {
  auto [high, low] = logGamma(x);
  return select(isNegativeInteger(x) | (x == kInfinity) | (high == kInfinity),
                kInfinity, high + low);
}

Real gamma(Real x) {
  Real magnitude =
      select(x == kInfinity, kInfinity, expOfDoubleWord(logGamma(x)));
  Real half = floor(x) * 0.5;
  Bool positiveLobe = (x < 0.0) & (floor(half) == half);
  return select(isNegativeInteger(x), kNaN,
                select(positiveLobe, magnitude, copysign(magnitude, x)));
}

} // namespace sarek::formula
