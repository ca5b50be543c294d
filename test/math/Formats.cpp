// Rounding to a format, and errors in its units.

#include "Formats.h"

#include <algorithm>
#include <cmath>

namespace sarek::test {

double Format::largest() const {
  return std::ldexp(2 - std::ldexp(1.0, 1 - digits), maxExponent);
}

double Format::smallestNormal() const {
  return std::ldexp(1.0, 1 - maxExponent);
}

double Format::ulp(long double x) const {
  int exponent = std::clamp(std::ilogb(x), 1 - maxExponent, maxExponent);
  return std::ldexp(1.0, exponent + 1 - digits);
}

double Format::round(long double x) const {
  if (std::isnan(x))
    return NAN;
  long double unit = ulp(x), rounded = std::rint(x / unit) * unit;
  return std::fabs(rounded) > largest() ? std::copysign(INFINITY, x) : rounded;
}

double Format::error(double actual, long double exact) const {
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) && std::isnan(actual) ? 0 : INFINITY;
  if (std::signbit(actual) != std::signbit(exact))
    return INFINITY;
  if (exact == 0 || std::isinf(exact))
    return actual == exact ? 0 : INFINITY;
  if (!std::isinf(actual))
    return std::fabs(actual - exact) / ulp(exact);
  // An overflow counts as the next power of two.
  long double shortfall = std::ldexp(2.0L, maxExponent) - std::fabs(exact);
  return std::max(shortfall, 0.0L) / ulp(exact);
}

} // namespace sarek::test
