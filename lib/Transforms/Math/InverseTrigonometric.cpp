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

Real acos(Real x) {
  auto [isCosine, angle] = getArc(x);
  Real outer = select(x < 0.0, complement(2, angle), angle);
  return select(isCosine, outer, complement(1, copysign(angle, x)));
}

/// The angle of a slope in [0, 1], or of its inverse where `inverted`.
static Real angleOfSlope(Real slope, Bool inverted) {
  Real angle = oddPolynomial(slope, kAtan);
  return select(inverted, complement(1, angle), angle);
}

Real atan(Real x) {
  Real a = abs(x);
  Bool steep = a > 1;
  return copysign(angleOfSlope(select(steep, 1 / a, a), steep), x);
}

Real atan2(Real y, Real x) {
  Real rise = abs(y), run = abs(x);
  Bool steep = rise > run;
  Real smaller = select(steep, run, rise), larger = select(steep, rise, run);
  // Two zeros lie on the axis, and two infinities on the diagonal.
  Real tie = select(run == 0.0, run, 1);
  Real angle = angleOfSlope(select(rise == run, tie, smaller / larger), steep);
  return copysign(select(toBits(x) < 0, complement(2, angle), angle), y);
}

} // namespace sarek::formula
