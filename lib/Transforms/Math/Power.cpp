// Powers and roots.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

Real pow(Real x, Real y) {
  return completePow(x, y, expOfDoubleWord(logAsDoubleWord(abs(x)) * y));
}

Real completePow(Real x, Real y, Real magnitude) {
  Real whole = trunc(y);
  Bool odd = (whole == y) & (trunc(y * 0.5) * 2 != y);
  Real result = select(odd, copysign(magnitude, x), magnitude);
  Bool complex = (x < 0.0) & (x > -kInfinity) & (whole != y);
  Bool one = (x == 1) | (y == 0.0) | ((x == -1) & (abs(y) == kInfinity));
  return select(one, 1, select(complex, kNaN, result));
}

Real cbrt(Real x) {
  Real a = abs(x);
  Format format = x.getFormat();
  double third = x.pick(kThird)[0], cbrtHalf = x.pick(kCbrtHalf)[0];

  // a = 8^n v, with v = m 2^extra in [1/2, 4).
  auto [m, exponent] = split(a, 1);
  Real e = toReal(exponent);
  Nearest n = nearestInteger(e, third, format.bias);
  Real extra = fma(n.number, -3, e);
  auto byExtra = [&](double below, double above) {
    return select(extra < 0.0, below,
                  select(extra > 0.0, above, x.constant(1)));
  };
  Real v = m * byExtra(0.5, 2);

  // Newton's method needs no division for the inverse root.
  Real inverse = polynomial(m, kInverseCbrt) * byExtra(1 / cbrtHalf, cbrtHalf);
  if (!x.isF32())
    inverse =
        fma(fma(inverse * inverse, inverse * -v, 1), inverse * third, inverse);
  Real slope = inverse * inverse;
  Real root = v * slope;
  root = fma(fma(root * root, -root, v), slope * third, root);
  return select((a > 0.0) & (a < kInfinity),
                copysign(root * powerOfTwo(n.lowBits), x), x);
}

Real hypot(Real x, Real y) {
  Format format = x.getFormat();
  Real a = abs(x), b = abs(y);
  // In this unit the larger square neither overflows nor underflows.
  Real larger = clamp(atLeast(a, b), format.smallestNormal(),
                      1 / format.smallestNormal());
  Real unit = fromBits(toBits(larger) & format.exponentMask());
  Real inverse = invertPowerOfTwo(unit);
  Real u = a * inverse, v = b * inverse;
  return select((a == kInfinity) | (b == kInfinity), kInfinity,
                sqrt(fma(u, u, v * v)) * unit);
}

} // namespace sarek::formula
