// The math functions on f32 and f64, by the file that defines them.

#ifndef SAREK_TRANSFORMS_MATH_FUNCTIONS_H
#define SAREK_TRANSFORMS_MATH_FUNCTIONS_H

#include "Numerics.h"

namespace sarek::formula {

// Exponential.cpp
Real exp(Real x);
Real exp2(Real x);
Real exp10(Real x);
Real expm1(Real x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);
/// Ignores the low word where the high one alone overflows or underflows.
Real expOfDoubleWord(DoubleWord x);

// Logarithm.cpp
Real log(Real x);
Real log2(Real x);
Real log10(Real x);
Real log1p(Real x);
/// With at least 11 bits more than the format has. `x` is not negative; the low
/// word is unspecified where the high one is not finite.
DoubleWord logAsDoubleWord(Real x);

// Power.cpp
Real pow(Real x, Real y);
/// pow(x, y), given |x|^y for the cases that need no special rule.
Real completePow(Real x, Real y, Real magnitude);
Real cbrt(Real x);
Real hypot(Real x, Real y);

// Trigonometric.cpp
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);

// InverseTrigonometric.cpp
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);

// InverseHyperbolic.cpp
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);

// ErrorFunctions.cpp
Real erf(Real x);
Real erfc(Real x);

// Gamma.cpp
Real gamma(Real x);
Real lgamma(Real x);

// Exact.cpp
Real round(Real x);
Real fmod(Real x, Real y);
Real remainder(Real x, Real y);
/// This also takes narrow floats, whose neighbours are not those of an f32.
Real nextafter(Real x, Real y);
/// The exponents of these two are i32.
Real ldexp(Real x, Int exponent);
Split frexp(Real x);

// NarrowFloats.cpp: conversions between a narrow float and f32 that need no
// instruction for its type. They keep denormals, and round to nearest.
Real widenByBits(Real x);
Real narrowByBits(Real x, Type type);

// Approximate.cpp: f32 only, and only for functions that have such a version.
/// On approximate instructions, and within the function's ULP limit.
std::optional<Real> expandAccurately(MathFunction function, Real x);
/// On approximate instructions, as `fastmath<afn>` permits.
std::optional<Real> expandCoarsely(MathFunction function,
                                   ArrayRef<Real> inputs);

} // namespace sarek::formula

#endif // SAREK_TRANSFORMS_MATH_FUNCTIONS_H
