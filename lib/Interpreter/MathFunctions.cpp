// Math functions, through the C library in a wider type.

#include "Numbers.h"

#include <cmath>

namespace sarek::interpreter {

/// Exact functions stay exact here, and the others are rounded once more.
template <typename Wide>
static Wide evaluateWide(MathFunction function, Wide x, Wide y) {
  switch (function) {
  case MathFunction::Sin:
    return std::sin(x);
  case MathFunction::Cos:
    return std::cos(x);
  case MathFunction::Tan:
    return std::tan(x);
  case MathFunction::Asin:
    return std::asin(x);
  case MathFunction::Acos:
    return std::acos(x);
  case MathFunction::Atan:
    return std::atan(x);
  case MathFunction::Atan2:
    return std::atan2(x, y);
  case MathFunction::Sinh:
    return std::sinh(x);
  case MathFunction::Cosh:
    return std::cosh(x);
  case MathFunction::Tanh:
    return std::tanh(x);
  case MathFunction::Rsqrt:
    return 1 / std::sqrt(x);
  case MathFunction::Cbrt:
    return std::cbrt(x);
  case MathFunction::Exp:
    return std::exp(x);
  case MathFunction::Exp2:
    return std::exp2(x);
  case MathFunction::Exp10:
    return std::pow(Wide(10), x);
  case MathFunction::Expm1:
    return std::expm1(x);
  case MathFunction::Log:
    return std::log(x);
  case MathFunction::Log2:
    return std::log2(x);
  case MathFunction::Log10:
    return std::log10(x);
  case MathFunction::Log1p:
    return std::log1p(x);
  case MathFunction::Pow:
    return std::pow(x, y);
  case MathFunction::Hypot:
    return std::hypot(x, y);
  case MathFunction::Erf:
    return std::erf(x);
  case MathFunction::Erfc:
    return std::erfc(x);
  case MathFunction::Asinh:
    return std::asinh(x);
  case MathFunction::Acosh:
    return std::acosh(x);
  case MathFunction::Atanh:
    return std::atanh(x);
  case MathFunction::Gamma:
    return std::tgamma(x);
  case MathFunction::Lgamma: {
    // std::lgamma writes the sign to a global, on which threads would race.
    int sign = 0;
    return lgammal_r(x, &sign);
  }
  case MathFunction::Floor:
    return std::floor(x);
  case MathFunction::Ceil:
    return std::ceil(x);
  case MathFunction::Trunc:
    return std::trunc(x);
  case MathFunction::Round:
    return std::round(x);
  case MathFunction::Rint:
    return std::rint(x);
  case MathFunction::Remainder:
    return std::remainder(x, y);
  default:
    llvm_unreachable("`evaluate` handles the others");
  }
}

static Bits multiplyAdd(Number type, Bits a, Bits b, Bits c) {
  if (type.kind == Number::NarrowFloat) {
    APFloat result = type.toAPFloat(a);
    result.fusedMultiplyAdd(type.toAPFloat(b), type.toAPFloat(c),
                            llvm::RoundingMode::NearestTiesToEven);
    return toBits(result);
  }
  double x = type.toDouble(a), y = type.toDouble(b), z = type.toDouble(c);
  if (type.kind == Number::F64)
    return type.fromDouble(std::fma(x, y, z));
  return type.fromDouble(std::fma(static_cast<float>(x), static_cast<float>(y),
                                  static_cast<float>(z)));
}

static Bits stepTowards(Number type, Bits from, Bits to) {
  double x = type.toDouble(from), y = type.toDouble(to);
  if (std::isunordered(x, y))
    return type.fromDouble(x + y);
  if (x == y)
    return to;
  APFloat next = type.toAPFloat(from);
  next.next(/*nextDown=*/y < x);
  return toBits(next);
}

int32_t getExponent(double value) {
  int exponent = 0;
  if (std::isfinite(value))
    std::frexp(value, &exponent);
  return exponent;
}

Bits evaluate(MathFunction function, Number type,
              std::array<Bits, 3> operands) {
  auto [a, b, c] = operands;
  double x = type.toDouble(a);
  switch (function) {
  case MathFunction::Abs:
    return apply(UnaryKind::Abs, type, a);
  case MathFunction::Copysign:
    return (a & ~type.signBit()) | (b & type.signBit());
  case MathFunction::Fmin:
    return apply(BinaryKind::Min, type, a, b);
  case MathFunction::Fmax:
    return apply(BinaryKind::Max, type, a, b);
  case MathFunction::Fmod:
    return apply(BinaryKind::Rem, type, a, b);
  case MathFunction::Nextafter:
    return stepTowards(type, a, b);
  case MathFunction::Fma:
    return multiplyAdd(type, a, b, c);
  case MathFunction::Sqrt:
    return type.fromDouble(std::sqrt(x));
  case MathFunction::Ldexp:
    return type.fromDouble(std::ldexp(x, static_cast<int>(kI32.toSigned(b))));
  case MathFunction::Frexp:
    return type.fromDouble(std::ldexp(x, -getExponent(x)));
  default:
    break;
  }
  double y = type.toDouble(b);
  if (type.kind != Number::F64)
    return type.fromDouble(evaluateWide(function, x, y));
  return type.fromDouble(
      static_cast<double>(evaluateWide<long double>(function, x, y)));
}

} // namespace sarek::interpreter
