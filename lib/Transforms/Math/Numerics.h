// Steps that several math functions share.

#ifndef SAREK_TRANSFORMS_MATH_NUMERICS_H
#define SAREK_TRANSFORMS_MATH_NUMERICS_H

#include "Expression.h"

namespace sarek::formula {

Real polynomial(Real x, const Series &coefficients);
/// x + x^3 P(x^2).
Real oddPolynomial(Real x, const Series &coefficients);

struct Nearest {
  Real number;
  /// Its low bits hold the number plus an offset; the upper half is junk.
  Int lowBits;
};

/// The integer nearest to x * factor, which must be well below 2^fractionBits.
Nearest nearestInteger(Real x, double factor, int offset = 0);

/// The normal power of two whose exponent field is in the low bits of `biased`.
Real powerOfTwo(Int biased);
/// 2^-n for `power` = 2^n, where both are normal.
Real invertPowerOfTwo(Real power);
/// x * 2^n, rounded once, for an x near 1 and an n that may reach past the
/// denormals and past overflow. The low bits of `twiceBiased` hold n + 2 bias.
Real scale(Real x, Int twiceBiased);
/// Flips the sign of `x` where the top bit of `sign` is set.
Real flipSign(Real x, Int sign);

/// significand * 2^exponent.
struct Split {
  Real significand;
  Int exponent;
};

/// Splits a positive normal number, with a significand in [low, 2 low).
Split splitNormal(Real x, double low);
/// The same for any positive finite number.
Split split(Real x, double low);

/// A number of twice the precision, as an unevaluated sum.
struct DoubleWord {
  Real high, low;
};

DoubleWord exactProduct(Real a, Real b);
/// `larger` must be zero, or not have a smaller exponent than `smaller`.
DoubleWord exactSum(Real larger, Real smaller);
DoubleWord exactSumInAnyOrder(Real a, Real b);
DoubleWord operator-(DoubleWord a);
DoubleWord operator*(DoubleWord a, DoubleWord b);
DoubleWord operator*(DoubleWord a, Real b);
/// The high words must be ordered as for `exactSum`.
DoubleWord operator+(DoubleWord larger, DoubleWord smaller);
DoubleWord addInAnyOrder(DoubleWord a, DoubleWord b);
DoubleWord operator/(Real a, DoubleWord b);
DoubleWord select(Bool condition, DoubleWord a, DoubleWord b);

} // namespace sarek::formula

#endif // SAREK_TRANSFORMS_MATH_NUMERICS_H
