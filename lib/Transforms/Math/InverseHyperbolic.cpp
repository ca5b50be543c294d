// asinh, acosh and atanh, as logarithms of one plus a sum that does not cancel.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

/// log(1 + excess), where 1 + excess is x plus a root that tends to x.
static Real logOfSumWithRoot(Real x, Real excess) {
  // Up to here the square of x is finite, and from here on the sum is 2 x.
  Bool huge = x > 0x1p60;
  Real logarithm = log1p(select(huge, x, excess));
  return select(huge, logarithm + x.pick(kLn2)[0], logarithm);
}

Real asinh(Real x) {
  Real a = abs(x);
  Real excess = fma(a, a / (1 + sqrt(fma(a, a, 1))), a);
  return copysign(logOfSumWithRoot(a, excess), x);
}

Real acosh(Real x) {
  Real t = x - 1;
  return select(x < 1, kNaN, logOfSumWithRoot(x, t + sqrt(fma(t, t, t + t))));
}

Real atanh(Real x) {
  Real a = abs(x), twice = a + a;
  Real excess = fma(twice, a / (1 - a), twice);
  return select(a > 1, kNaN, copysign(log1p(excess) * 0.5, x));
}

} // namespace sarek::formula
