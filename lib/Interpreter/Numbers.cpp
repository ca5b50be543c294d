// The language's rules for integers and floats, on the bits of numbers.

#include "Numbers.h"
#include "sarek/Dialect/Layout.h"

#include <cmath>

namespace sarek::interpreter {

Number Number::of(Type scalar) {
  unsigned width = getBitWidth(scalar);
  if (!isa<FloatType>(scalar))
    return {.kind =
                scalar.isUnsignedInteger() || width == 1 ? Unsigned : Signed,
            .width = width};
  Kind kind = width == 64 ? F64 : width == 32 ? F32 : NarrowFloat;
  return {kind,
          APFloat::SemanticsToEnum(cast<FloatType>(scalar).getFloatSemantics()),
          width};
}

Bits Number::round(double value) const {
  APFloat result(value);
  bool inexact = false;
  result.convert(getSemantics(), APFloat::rmNearestTiesToEven, &inexact);
  return toBits(result);
}

Bits toBits(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

Bits toBits(Attribute number) {
  if (auto integer = dyn_cast<IntegerAttr>(number))
    return integer.getValue().getZExtValue();
  return toBits(cast<FloatAttr>(number).getValue());
}

static Bits chooseFloat(bool least, Number type, Bits lhs, Bits rhs) {
  double a = type.toDouble(lhs), b = type.toDouble(rhs);
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) ? rhs : lhs;
  bool below = a == b ? std::signbit(a) : a < b;
  return below == least ? lhs : rhs;
}

/// A double has over twice the digits of the narrower types, so rounding first
/// to it does not change their sums, products and quotients.
static Bits applyToFloats(BinaryKind kind, Number type, Bits lhs, Bits rhs) {
  double a = type.toDouble(lhs), b = type.toDouble(rhs);
  switch (kind) {
  case BinaryKind::Add:
    return type.fromDouble(a + b);
  case BinaryKind::Sub:
    return type.fromDouble(a - b);
  case BinaryKind::Mul:
    return type.fromDouble(a * b);
  case BinaryKind::Div:
    return type.fromDouble(a / b);
  case BinaryKind::Rem:
    return type.fromDouble(std::fmod(a, b));
  case BinaryKind::Pow:
    return evaluate(MathFunction::Pow, type, {lhs, rhs});
  default:
    return chooseFloat(kind == BinaryKind::Min, type, lhs, rhs);
  }
}

static Bits power(Number type, Bits base, Bits exponent) {
  bool negative = type.kind == Number::Signed && type.toSigned(exponent) < 0;
  if (negative && base != 1 && type.toSigned(base) != -1)
    return 0;
  Bits result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base)
    if (exponent & 1)
      result *= base;
  return result;
}

/// Holds every integer of 64 bits, signed or not.
static __int128 widen(Number type, Bits bits) {
  if (type.kind == Number::Signed)
    return type.toSigned(bits);
  return bits;
}

/// The result is still to be wrapped.
static Bits applyToIntegers(BinaryKind kind, Number type, Bits lhs, Bits rhs) {
  Bits count = rhs & (type.width - 1);
  switch (kind) {
  case BinaryKind::Add:
    return lhs + rhs;
  case BinaryKind::Sub:
    return lhs - rhs;
  case BinaryKind::Mul:
    return lhs * rhs;
  case BinaryKind::Div:
    return widen(type, lhs) / widen(type, rhs);
  case BinaryKind::Rem:
    return widen(type, lhs) % widen(type, rhs);
  case BinaryKind::Min:
    return widen(type, lhs) < widen(type, rhs) ? lhs : rhs;
  case BinaryKind::Max:
    return widen(type, lhs) > widen(type, rhs) ? lhs : rhs;
  case BinaryKind::Pow:
    return power(type, lhs, rhs);
  case BinaryKind::And:
    return lhs & rhs;
  case BinaryKind::Or:
    return lhs | rhs;
  case BinaryKind::Xor:
    return lhs ^ rhs;
  case BinaryKind::Shl:
    return lhs << count;
  case BinaryKind::Shr:
    return widen(type, lhs) >> count;
  case BinaryKind::MulHi:
    return (static_cast<unsigned __int128>(widen(type, lhs)) *
            widen(type, rhs)) >>
           type.width;
  }
  llvm_unreachable("all kinds are handled");
}

Bits apply(BinaryKind kind, Number type, Bits lhs, Bits rhs) {
  if (type.isFloat())
    return applyToFloats(kind, type, lhs, rhs);
  return type.wrap(applyToIntegers(kind, type, lhs, rhs));
}

Bits apply(UnaryKind kind, Number type, Bits value) {
  switch (kind) {
  case UnaryKind::Neg:
    return type.isFloat() ? value ^ type.signBit() : type.wrap(-value);
  case UnaryKind::Abs:
    if (type.kind == Number::Unsigned || !(value & type.signBit()))
      return value;
    return apply(UnaryKind::Neg, type, value);
  case UnaryKind::Not:
    return type.wrap(~value);
  case UnaryKind::Popcount:
    return std::popcount(value);
  case UnaryKind::Clz:
    return type.width - std::bit_width(value);
  case UnaryKind::Ctz:
    return value == 0 ? type.width : std::countr_zero(value);
  }
  llvm_unreachable("all kinds are handled");
}

Bits combine(Combiner combiner, Number type, Bits lhs, Bits rhs) {
  switch (combiner) {
  case Combiner::Add:
    return apply(BinaryKind::Add, type, lhs, rhs);
  case Combiner::Mul:
    return apply(BinaryKind::Mul, type, lhs, rhs);
  case Combiner::Min:
    return apply(BinaryKind::Min, type, lhs, rhs);
  case Combiner::Max:
    return apply(BinaryKind::Max, type, lhs, rhs);
  case Combiner::UMin:
    return std::min(lhs, rhs);
  case Combiner::UMax:
    return std::max(lhs, rhs);
  case Combiner::And:
    return lhs & rhs;
  case Combiner::Or:
    return lhs | rhs;
  case Combiner::Xor:
    return lhs ^ rhs;
  }
  llvm_unreachable("all combiners are handled");
}

template <typename Scalar>
static bool holds(Relation relation, Scalar lhs, Scalar rhs) {
  switch (relation) {
  case Relation::Eq:
    return lhs == rhs;
  case Relation::Ne:
    return lhs != rhs;
  case Relation::Lt:
    return lhs < rhs;
  case Relation::Le:
    return lhs <= rhs;
  case Relation::Gt:
    return lhs > rhs;
  case Relation::Ge:
    return lhs >= rhs;
  }
  llvm_unreachable("all relations are handled");
}

bool compare(Relation relation, Number type, Bits lhs, Bits rhs) {
  if (type.isFloat())
    return holds(relation, type.toDouble(lhs), type.toDouble(rhs));
  return holds(relation, widen(type, lhs), widen(type, rhs));
}

static Bits saturate(double value, Number to) {
  if (std::isnan(value))
    return 0;
  bool isSigned = to.kind == Number::Signed;
  int digits = static_cast<int>(to.width) - isSigned;
  double limit = std::ldexp(1.0, digits);
  if (value >= limit)
    return llvm::maskTrailingOnes<Bits>(digits);
  if (!isSigned)
    return value <= 0 ? 0 : static_cast<Bits>(value);
  return to.wrap(static_cast<int64_t>(std::max(value, -limit)));
}

static Bits toFloat(Number from, Number to, Bits value) {
  if (from.width <= 32)
    return to.fromDouble(
        static_cast<double>(static_cast<int64_t>(from.extend(value))));
  // Going through a double would round twice.
  APFloat result(to.getSemantics());
  result.convertFromAPInt(APInt(64, value), from.kind == Number::Signed,
                          llvm::RoundingMode::NearestTiesToEven);
  return toBits(result);
}

Bits convert(Number from, Number to, Bits value) {
  if (!from.isFloat())
    return to.isFloat() ? toFloat(from, to, value)
                        : to.wrap(from.extend(value));
  double number = from.toDouble(value);
  return to.isFloat() ? to.fromDouble(number) : saturate(number, to);
}

} // namespace sarek::interpreter
