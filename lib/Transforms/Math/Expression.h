// Values whose operators build scalar ops, so that algorithms read as formulas.

#ifndef SAREK_TRANSFORMS_MATH_EXPRESSION_H
#define SAREK_TRANSFORMS_MATH_EXPRESSION_H

#include "sarek/Dialect/Emitter.h"

#include <limits>
#include <span>

namespace sarek::formula {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A list of numbers, in one version for each format. It refers to the lists
/// that initialize it, and so is only for constants.
struct Series {
  std::initializer_list<double> f32, f64;
};

/// The layout of a float type.
struct Format {
  int width;
  int fractionBits;
  int bias;

  static Format of(Type type);
  double smallestNormal() const { return std::ldexp(1.0, 1 - bias); }
  int64_t fractionMask() const { return (int64_t{1} << fractionBits) - 1; }
  int64_t exponentMask() const { return int64_t{2 * bias + 1} << fractionBits; }
};

/// A value with the builder that extends it, or else a literal. A literal takes
/// the type of the operands beside it, of which one must be a value.
template <typename Literal>
class Expression {
public:
  Expression(Emitter &builder, Value value) : builder(&builder), value(value) {}
  Expression(Literal literal) : literal(literal) {}

  bool isLiteral() const { return !value; }
  Literal getLiteral() const { return literal; }
  Value getValue() const { return value; }
  Type getType() const { return value.getType(); }
  int getWidth() const { return getType().getIntOrFloatBitWidth(); }
  Emitter &getBuilder() const { return *builder; }

private:
  Emitter *builder = nullptr;
  Value value;
  Literal literal{};
};

class Bool : public Expression<bool> {
public:
  Bool(Emitter &builder, Value value) : Expression(builder, value) {}
};

class Int : public Expression<int64_t> {
public:
  using Expression::Expression;

  /// A constant of this value's type, wrapped to its width.
  Int constant(int64_t number) const;
};

class Real : public Expression<double> {
public:
  using Expression::Expression;

  /// A constant of this value's type, rounded to nearest.
  Real constant(double number) const;
  Format getFormat() const { return Format::of(getType()); }
  bool isF32() const { return getType().isF32(); }
  /// The version of `series` for this value's type.
  std::span<const double> pick(const Series &series) const {
    return isF32() ? series.f32 : series.f64;
  }
};

/// Builds an op whose operands have one type, after the `leading` arguments.
template <typename Op, typename Result, typename Operand, size_t Count,
          typename... Leading>
Result build(const Operand (&operands)[Count], Leading... leading) {
  const Operand &typed = *llvm::find_if_not(
      operands, [](const Operand &operand) { return operand.isLiteral(); });
  std::array<Value, Count> values;
  for (auto [value, operand] : llvm::zip_equal(values, operands))
    value = operand.isLiteral()
                ? typed.constant(operand.getLiteral()).getValue()
                : operand.getValue();
  Emitter &builder = typed.getBuilder();
  auto create = [&](auto... inputs) {
    return Op::create(builder, leading..., inputs...)->getResults().back();
  };
  return {builder, std::apply(create, values)};
}

/// Builds a conversion to `type`.
template <typename Op, typename Result, typename Operand>
Result convert(Operand operand, Type type) {
  Emitter &builder = operand.getBuilder();
  return {builder, Op::create(builder, type, operand.getValue())};
}

Bool operator&(Bool a, Bool b);
Bool operator|(Bool a, Bool b);

/// Arithmetic wraps. `>>` fills with zeros; `<`, min and max are signed.
Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
Int operator&(Int a, Int b);
Int operator|(Int a, Int b);
Int operator^(Int a, Int b);
Int operator<<(Int a, Int count);
Int operator>>(Int a, Int count);
Bool operator==(Int a, Int b);
Bool operator!=(Int a, Int b);
Bool operator<(Int a, Int b);
Bool unsignedLess(Int a, Int b);
Int shiftRightSigned(Int a, Int count);
/// The upper half of the unsigned product.
Int multiplyHigh(Int a, Int b);
Int leadingZeros(Int a);
Int clamp(Int a, int64_t low, int64_t high);
Int select(Bool condition, Int a, Int b);
/// Sign-extends or truncates.
Int resize(Int a, int width);
/// 0 or 1.
Int toInt(Bool condition, int width);

/// Comparisons are false for a NaN, `!=` too.
Real operator-(Real a);
Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
Bool operator==(Real a, Real b);
Bool operator!=(Real a, Real b);
Bool operator<(Real a, Real b);
Bool operator>(Real a, Real b);
Bool operator>=(Real a, Real b);
Bool isNaN(Real a);
Real fma(Real a, Real b, Real c);
Real sqrt(Real a);
Real abs(Real a);
Real trunc(Real a);
Real floor(Real a);
Real rint(Real a);
Real copysign(Real magnitude, Real sign);
Real select(Bool condition, Real a, Real b);
/// These ignore a NaN: one instruction on a GPU, but several on x86.
Real fmin(Real a, Real b);
Real fmax(Real a, Real b);
/// These keep a NaN in `a`, and are one instruction on x86.
Real atMost(Real a, Real limit);
Real atLeast(Real a, Real limit);
Real clamp(Real a, double low, double high);
/// A device's approximate instruction; see `sarek.approx`.
Real approximate(Approximation function, Real a, bool flush);

Int toBits(Real a);
/// The f32 or f64 with these bits.
Real fromBits(Int bits);
/// The f32 or f64, as wide as `a`, for a number that fits 32 signed bits.
Real toReal(Int a);

} // namespace sarek::formula

#endif // SAREK_TRANSFORMS_MATH_EXPRESSION_H
