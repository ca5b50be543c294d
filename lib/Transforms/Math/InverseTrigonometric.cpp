// asin, acos, atan and atan2.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

/// quadrants * pi/2 - angle, for one or two quadrants.
static Real complement(int quadrants, Real angle) {
  std::span<const double> halfPi = angle.pick(kHalfPi);
  return (quadrants * halfPi[0] - angle) + quadrants * halfPi[1];
}

namespace {
/// asin(|x|) up to 1/2. Beyond, where its slope grows without bound, acos(|x|).
struct Arc {
  Bool isCosine;
  Real angle;
};
} // namespace

static Arc getArc(Real x) {
  Real a = abs(x);
  Bool steep = a > 0.5;
  // acos(a) = 2 asin(sqrt((1 - a) / 2)).
  Real square = select(steep, fma(a, -0.5, 0.5), a * a);
  Real leading = select(steep, sqrt(square) * 2, a);
  return {steep, fma(polynomial(square, kAsin) * square, leading, leading)};
}

Real asin(Real x) {
  auto [isCosine, angle] = getArc(x);
  return copysign(select(isCosine, complement(1, angle), angle), x);
}

/// The direction of a point above the x axis, whose own x has the sign of `x`.
/// It is `angle` away from the x axis if `fromXAxis`, else from the y axis.
static Real direction(Real x, Real angle, Bool fromXAxis) {
  return select(fromXAxis, select(toBits(x) < 0, complement(2, angle), angle),
                complement(1, copysign(angle, x)));
}

Real acos(Real x) {
  auto [isCosine, angle] = getArc(x);
  return direction(x, angle, isCosine);
}

Real atan(Real x) {
  Real a = abs(x);
  Bool steep = a > 1;
  Real angle = oddPolynomial(select(steep, 1 / a, a), kAtan);
  return copysign(select(steep, complement(1, angle), angle), x);
}

Real atan2(Real y, Real x) {
  Real rise = abs(y), run = abs(x);
  Bool flat = run >= rise;
  Real smaller = select(flat, rise, run), larger = select(flat, run, rise);
  // Two zeros lie on the axis, and two infinities on the diagonal.
  Real tie = select(run == 0.0, run, 1);
  Real slope = select(rise == run, tie, smaller / larger);
  return copysign(direction(x, oddPolynomial(slope, kAtan), flat), y);
}

} // namespace sarek::formula
