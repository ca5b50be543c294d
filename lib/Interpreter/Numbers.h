// The language's rules for integers and floats, on the bits of numbers.

#ifndef SAREK_LIB_INTERPRETER_NUMBERS_H
#define SAREK_LIB_INTERPRETER_NUMBERS_H

#include "sarek/Dialect/Ops.h"

#include <bit>

namespace sarek::interpreter {

/// A number, extended with zeros.
using Bits = uint64_t;

/// How to read the bits of a number.
struct Number {
  enum Kind : uint8_t { Signed, Unsigned, NarrowFloat, F32, F64 };

  /// Describes a declared scalar type. Signless integers but i1 are signed.
  static Number of(Type scalar);

  bool isFloat() const { return kind >= NarrowFloat; }
  /// An integer of the same width with this signedness. A float stays as it is.
  Number with(Kind sign) const {
    return {isFloat() ? kind : sign, format, width};
  }

  Bits signBit() const { return Bits(1) << (width - 1); }
  Bits wrap(Bits bits) const { return bits & (~Bits(0) >> (64 - width)); }
  int64_t toSigned(Bits bits) const { return llvm::SignExtend64(bits, width); }
  /// Extends an integer to 64 bits, as its signedness says.
  Bits extend(Bits bits) const {
    return kind == Signed ? toSigned(bits) : bits;
  }

  const llvm::fltSemantics &getSemantics() const {
    return APFloat::EnumToSemantics(format);
  }
  APFloat toAPFloat(Bits bits) const {
    return {getSemantics(), APInt(width, bits)};
  }

  double toDouble(Bits bits) const {
    if (kind == F32)
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return kind == F64 ? std::bit_cast<double>(bits)
                       : toAPFloat(bits).convertToDouble();
  }

  Bits fromDouble(double value) const {
    if (kind == F32)
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    return kind == F64 ? std::bit_cast<Bits>(value) : round(value);
  }

  Bits round(double value) const;

  Kind kind = Signed;
  /// The format of a float.
  APFloat::Semantics format : 8 = APFloat::S_IEEEdouble;
  unsigned width = 64;
};

constexpr Number kI32{.kind = Number::Signed, .width = 32};
constexpr Number kI64{.kind = Number::Signed};
constexpr Number kF32{
    .kind = Number::F32, .format = APFloat::S_IEEEsingle, .width = 32};
constexpr Number kF64{.kind = Number::F64};

Bits toBits(const APFloat &value);
/// The bits of an integer or float attribute.
Bits toBits(Attribute number);

/// An integer divisor must not be zero.
Bits apply(BinaryKind kind, Number type, Bits lhs, Bits rhs);
Bits apply(UnaryKind kind, Number type, Bits value);
Bits combine(Combiner combiner, Number type, Bits lhs, Bits rhs);
bool compare(Relation relation, Number type, Bits lhs, Bits rhs);

/// Integers are extended or truncated, and floats saturate into integers.
Bits convert(Number from, Number to, Bits value);

/// Ignores operands past the function's arity. For `frexp`, gives the fraction.
Bits evaluate(MathFunction function, Number type, std::array<Bits, 3> operands);
/// The second result of `frexp`.
int32_t getExponent(double value);

} // namespace sarek::interpreter

#endif // SAREK_LIB_INTERPRETER_NUMBERS_H
