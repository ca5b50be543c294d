// Functions with an exact result that are more than one instruction.

#include "Functions.h"

namespace sarek::formula {

Real round(Real x) {
  // Adding 1/2 itself would carry the float just below it up to 1.
  double almostHalf = 0.5 - std::ldexp(0.25, -x.getFormat().fractionBits);
  return trunc(x + copysign(almostHalf, x));
}

Split frexp(Real x) {
  Real a = abs(x);
  auto [significand, exponent] = split(a, 0.5);
  Bool ordinary = (a > 0.0) & (a < kInfinity);
  return {select(ordinary, copysign(significand, x), x),
          select(ordinary, resize(exponent, 32), 0)};
}

Real ldexp(Real x, Int exponent) {
  Format format = x.getFormat();
  int reach = format.bias + format.fractionBits + 2;
  Split parts = frexp(x);
  Int total = parts.exponent + clamp(exponent, -2 * reach, 2 * reach);
  Int twiceBiased = clamp(total, -reach, reach) + 2 * format.bias;
  return scale(parts.significand, resize(twiceBiased, format.width));
}

/// One step of long division, which takes off nearly a significand's worth of
/// bits. The quotient is an integer that a float holds, so nothing is rounded.
static Real reduceOnce(Real rest, Real divisor, Real divisorSignificand) {
  Format format = rest.getFormat();
  Real unit = fromBits(toBits(rest) & format.exponentMask());
  Real shifted = divisorSignificand * std::ldexp(2.0, -format.fractionBits);
  Real multiple = atLeast(shifted * unit, divisor);
  Real negated = -trunc(rest / multiple);
  Real next = fma(negated, multiple, rest);
  // The division may have rounded up to the next integer. The sign tells even
  // where a device flushes the small excess to zero.
  Bool overshot = toBits(next) < 0;
  return select(overshot, fma(negated + 1, multiple, rest), next);
}

Real fmod(Real x, Real y) {
  Real a = abs(x), divisor = abs(y);
  Real significand = split(divisor, 1).significand;
  Real start = select((a < kInfinity) & (divisor > 0.0), a, kNaN);

  Emitter &b = x.getBuilder();
  Values last = b.whileLoop(
      start.getValue(),
      [&](ValueRange rest) {
        return Values{(Real(b, rest[0]) >= divisor).getValue(), rest[0]};
      },
      [&](ValueRange rest) {
        return Values{
            reduceOnce({b, rest[0]}, divisor, significand).getValue()};
      });
  return copysign({b, last[0]}, x);
}

Real remainder(Real x, Real y) {
  Real divisor = abs(y);
  // Twice the divisor shows the quotient's last bit. Where it overflows, x is
  // already below it.
  Real twice = fmod(abs(x), divisor * 2);
  Bool odd = twice >= divisor;
  Real below = select(odd, twice - divisor, twice);
  Real above = divisor - below;
  Bool roundsUp = (above < below) | (odd & (above == below));
  return flipSign(select(roundsUp, -above, below), toBits(x));
}

// It uses integers alone, so that no device can flush a denormal.
Real nextafter(Real x, Real y) {
  Format format = x.getFormat();
  int64_t magnitudeMask = format.exponentMask() | format.fractionMask();
  Int from = toBits(x), to = toBits(y);
  Int fromSize = from & magnitudeMask, toSize = to & magnitudeMask;
  Bool inwards = (toSize < fromSize) | ((from ^ to) < 0);
  Int next = select(fromSize == 0, (to ^ toSize) | 1,
                    select(inwards, from - 1, from + 1));
  Bool equal = (from == to) | ((fromSize | toSize) == 0);
  Bool unordered =
      (format.exponentMask() < fromSize) | (format.exponentMask() < toSize);
  Int result =
      select(unordered, toBits(x.constant(kNaN)), select(equal, to, next));
  return convert<arith::BitcastOp, Real>(result, x.getType());
}

} // namespace sarek::formula
