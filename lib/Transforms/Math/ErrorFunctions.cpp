// The error function and its complement.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

/// For an `x` within 1 of zero.
static Real erfNearZero(Real x) { return fma(polynomial(x * x, kErf), x, x); }

Real erf(Real x) {
  Real a = abs(x);
  Real inner = erfNearZero(a);
  double limit = x.pick(kErfLimit)[0];
  Real outer = 1 - exp2(polynomial(atMost(a, limit) - 1, kErfTail));
  return copysign(select(a < 1, inner, select(a >= limit, 1, outer)), x);
}

Real erfc(Real x) {
  std::span<const double> range = x.pick(kErfcRange);
  double pivot = x.pick(kErfcPivot)[0];
  Real a = atMost(abs(x), range[1]);
  Real correction = polynomial((a - pivot) / (a + pivot), kErfc);
  auto [high, low] = a.constant(1) / exactSumInAnyOrder(a + a, 1);
  // A rounded square would cost as many ULP as it is large.
  Real bell = expOfDoubleWord(exactProduct(a, -a));
  Real tail = bell * (high + fma(correction, high, low));
  return select(a < range[0], 1 - erfNearZero(x),
                select(x < 0.0, 2 - tail, tail));
}

} // namespace sarek::formula
