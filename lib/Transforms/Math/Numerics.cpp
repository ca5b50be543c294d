// Polynomials, exponent manipulation and double-word arithmetic.

#include "Numerics.h"

namespace sarek::formula {

/// Horner's rule over every `step`th coefficient.
static Real horner(Real x, std::span<const double> coefficients, size_t step) {
  if (coefficients.size() <= step)
    return coefficients.front();
  return fma(horner(x, coefficients.subspan(step), step), x,
             coefficients.front());
}

Real polynomial(Real x, const Series &coefficients) {
  constexpr size_t kLongestChain = 10;
  std::span<const double> terms = x.pick(coefficients);
  if (terms.size() <= kLongestChain)
    return horner(x, terms, 1);
  // Two chains halve the latency. The leading terms, which decide the rounding
  // error, stay in Horner's form.
  Real square = x * x;
  Real even = horner(square, terms.subspan(2), 2);
  Real odd = horner(square, terms.subspan(3), 2);
  return fma(fma(fma(odd, x, even), x, terms[1]), x, terms[0]);
}

Real oddPolynomial(Real x, const Series &coefficients) {
  Real square = x * x;
  return fma(polynomial(square, coefficients) * square, x, x);
}

Nearest nearestInteger(Real x, double factor, int offset) {
  // Floats of this size are one apart, so the addition rounds to an integer.
  double shifter = std::ldexp(1.5, x.getFormat().fractionBits) + offset;
  Real shifted = fma(x, factor, shifter);
  return {shifted - shifter, toBits(shifted)};
}

Real powerOfTwo(Int biased) {
  int fractionBits = biased.getWidth() == 32
                         ? std::numeric_limits<float>::digits - 1
                         : std::numeric_limits<double>::digits - 1;
  return fromBits(biased << fractionBits);
}

Real invertPowerOfTwo(Real power) {
  Format format = power.getFormat();
  return fromBits((int64_t{2 * format.bias} << format.fractionBits) -
                  toBits(power));
}

Real scale(Real x, Int twiceBiased) {
  Int half = twiceBiased >> 1;
  Real exact = x * powerOfTwo(half);
  return exact * powerOfTwo(twiceBiased - half);
}

Real flipSign(Real x, Int sign) {
  return fromBits(toBits(x) ^ (sign & toBits(x.constant(-0.0))));
}

Split splitNormal(Real x, double low) {
  Format format = x.getFormat();
  Int origin = toBits(x.constant(low));
  Int distance = toBits(x) - origin;
  return {fromBits((distance & format.fractionMask()) + origin),
          shiftRightSigned(distance, format.fractionBits)};
}

Split split(Real x, double low) {
  Format format = x.getFormat();
  Bool denormal = x < format.smallestNormal();
  auto [significand, exponent] = splitNormal(
      select(denormal, x * std::ldexp(1.0, format.fractionBits), x), low);
  return {significand,
          select(denormal, exponent - format.fractionBits, exponent)};
}

DoubleWord exactProduct(Real a, Real b) {
  Real product = a * b;
  return {product, fma(a, b, -product)};
}

DoubleWord exactSum(Real larger, Real smaller) {
  Real sum = larger + smaller;
  return {sum, (larger - sum) + smaller};
}

DoubleWord exactSumInAnyOrder(Real a, Real b) {
  Real sum = a + b;
  Real fromB = sum - a;
  Real lostFromA = a - (sum - fromB);
  return {sum, lostFromA + (b - fromB)};
}

DoubleWord operator-(DoubleWord a) { return {-a.high, -a.low}; }

DoubleWord operator*(DoubleWord a, Real b) {
  auto [high, low] = exactProduct(a.high, b);
  return {high, fma(a.low, b, low)};
}

DoubleWord operator*(DoubleWord a, DoubleWord b) {
  auto [high, low] = a * b.high;
  return {high, fma(a.high, b.low, low)};
}

DoubleWord operator+(DoubleWord larger, DoubleWord smaller) {
  auto [high, low] = exactSum(larger.high, smaller.high);
  return {high, low + (larger.low + smaller.low)};
}

DoubleWord addInAnyOrder(DoubleWord a, DoubleWord b) {
  auto [high, low] = exactSumInAnyOrder(a.high, b.high);
  return {high, low + (a.low + b.low)};
}

DoubleWord operator/(Real a, DoubleWord b) {
  Real inverse = 1 / b.high;
  Real quotient = a * inverse;
  Real negated = -quotient;
  return {quotient, fma(negated, b.low, fma(negated, b.high, a)) * inverse};
}

DoubleWord select(Bool condition, DoubleWord a, DoubleWord b) {
  return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
}

} // namespace sarek::formula
