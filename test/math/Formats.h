// The float formats under test. The host holds their values as doubles.

#ifndef SAREK_TEST_MATH_FORMATS_H
#define SAREK_TEST_MATH_FORMATS_H

namespace sarek::test {

struct Format {
  const char *name;
  /// The significand's bits, and the exponent of the largest finite number.
  int digits, maxExponent;

  double largest() const;
  double smallestNormal() const;
  /// The distance between the floats around `x`.
  double ulp(long double x) const;
  /// To nearest, with ties to even.
  double round(long double x) const;
  /// How many ULP `actual` is from `exact`. Infinite for a wrong sign, and for
  /// a NaN, zero or infinity that is missing.
  double error(double actual, long double exact) const;
};

constexpr Format kF16{"f16", 11, 15};
constexpr Format kBF16{"bf16", 8, 127};
constexpr Format kF32{"f32", 24, 127};
constexpr Format kF64{"f64", 53, 1023};

} // namespace sarek::test

#endif // SAREK_TEST_MATH_FORMATS_H
