// Exponentials, and the hyperbolic functions built on them.

#include "Coefficients.h"
#include "Functions.h"

#include <numbers>

namespace sarek::formula {

namespace {
/// base^x = 2^n * base^remainder, where the last factor is within sqrt(2) of 1.
struct Reduced {
  Nearest n;
  Real remainder;
};
} // namespace

/// `logOfTwo` is the logarithm of 2 to the base; `offset` is nearestInteger's.
static Reduced reduce(Real x, const Series &logOfTwo, int offset) {
  std::span<const double> step = x.pick(logOfTwo);
  Nearest n = nearestInteger(x, 1 / (step[0] + step[1]), offset);
  Real exact = fma(n.number, -step[0], x);
  return {n, fma(n.number, -step[1], exact)};
}

/// Limits `x` to where 2^(x / logOfTwo) has just become zero or infinite.
static Real clampToRange(Real x, double logOfTwo) {
  Format format = x.getFormat();
  return clamp(x, -(format.bias + format.fractionBits + 2) * logOfTwo,
               (format.bias + 2) * logOfTwo);
}

static Real exponential(Real x, const Series &logOfTwo, const Series &fit) {
  auto [n, r] = reduce(clampToRange(x, x.pick(logOfTwo)[0]), logOfTwo,
                       2 * x.getFormat().bias);
  return scale(fma(polynomial(r, fit), r, 1), n.lowBits);
}

Real exp(Real x) { return exponential(x, kLn2, kExp); }
Real exp10(Real x) { return exponential(x, kLog10Two, kExp10); }

Real exp2(Real x) {
  Real limited = clampToRange(x, 1);
  Nearest n = nearestInteger(limited, 1, 2 * x.getFormat().bias);
  Real r = limited - n.number;
  return scale(fma(polynomial(r, kExp2), r, 1), n.lowBits);
}

static Real expm1NearZero(Real r) {
  return fma(polynomial(r, kExpm1), r * r, r);
}

Real expOfDoubleWord(DoubleWord x) {
  std::span<const double> ln2 = x.high.pick(kLn2);
  Real high = clampToRange(x.high, ln2[0]);
  Real low = select(high == x.high, x.low, 0.0);
  Nearest n =
      nearestInteger(high, std::numbers::log2e, 2 * high.getFormat().bias);
  Real exact = fma(n.number, -ln2[0], high);
  Real r = exact + fma(n.number, -ln2[1], low);
  return scale(1 + expm1NearZero(r), n.lowBits);
}

Real expm1(Real x) {
  Format format = x.getFormat();
  // Half of 2^n is finite even where the result is about to overflow.
  Real limited = clamp(x, -(format.fractionBits + 4) * std::numbers::ln2,
                       (format.bias + 1.25) * std::numbers::ln2);
  auto [n, r] = reduce(limited, kLn2, format.bias - 1);
  Real half = powerOfTwo(n.lowBits);
  Real small = expm1NearZero(r);
  Real large = fma(half, small, half - 0.5) * 2;
  return copysign(select(n.number == 0.0, small, large), x);
}

namespace {
/// The terms of the addition formulas for |x| = n ln 2 + r. Those in n are
/// divided by 4, so that they stay finite.
struct HyperbolicTerms {
  Real n, sinhN, coshN, sinhR, coshRMinusOne;
};
} // namespace

static HyperbolicTerms getHyperbolicTerms(Real x) {
  Format format = x.getFormat();
  auto [n, r] = reduce(atMost(abs(x), (format.bias + 3) * std::numbers::ln2),
                       kLn2, format.bias - 3);
  Real rising = powerOfTwo(n.lowBits);
  // The falling term stops mattering long before it would underflow.
  Real falling = invertPowerOfTwo(atMost(rising, 0x1p60)) * 0x1p-6;
  Real square = r * r;
  return {n.number, rising - falling, rising + falling, oddPolynomial(r, kSinh),
          polynomial(square, kCosh) * square};
}

Real sinh(Real x) {
  auto [n, sinhN, coshN, sinhR, coshRMinusOne] = getHyperbolicTerms(x);
  Real quarter = sinhN + fma(coshN, sinhR, sinhN * coshRMinusOne);
  return copysign(select(n == 0.0, sinhR, quarter * 4), x);
}

Real cosh(Real x) {
  auto [n, sinhN, coshN, sinhR, coshRMinusOne] = getHyperbolicTerms(x);
  return (coshN + fma(sinhN, sinhR, coshN * coshRMinusOne)) * 4;
}

Real tanh(Real x) {
  // From 20 on the quotient is 1 in both formats.
  auto [n, r] = reduce(atMost(abs(x), 20) * 2, kLn2, x.getFormat().bias);
  Real power = powerOfTwo(n.lowBits);
  Real growth = fma(power, expm1NearZero(r), power - 1);
  return copysign(growth / (growth + 2), x);
}

} // namespace sarek::formula
