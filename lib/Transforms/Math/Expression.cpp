// The ops behind the operators of formulas.

#include "Expression.h"

namespace sarek::formula {

using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

Int Int::constant(int64_t number) const {
  return {getBuilder(), getBuilder().constant(getType(), number)};
}

Real Real::constant(double number) const {
  return {getBuilder(), arith::ConstantOp::create(
                            getBuilder(), FloatAttr::get(getType(), number))};
}

Format Format::of(Type type) {
  const llvm::fltSemantics &semantics =
      cast<FloatType>(type).getFloatSemantics();
  return {static_cast<int>(type.getIntOrFloatBitWidth()),
          static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1,
          APFloat::semanticsMaxExponent(semantics)};
}

Bool operator&(Bool a, Bool b) {
  return {a.getBuilder(),
          arith::AndIOp::create(a.getBuilder(), a.getValue(), b.getValue())};
}

Bool operator|(Bool a, Bool b) {
  return {a.getBuilder(),
          arith::OrIOp::create(a.getBuilder(), a.getValue(), b.getValue())};
}

Int operator+(Int a, Int b) { return build<arith::AddIOp, Int>({a, b}); }
Int operator-(Int a, Int b) { return build<arith::SubIOp, Int>({a, b}); }
Int operator*(Int a, Int b) { return build<arith::MulIOp, Int>({a, b}); }
Int operator&(Int a, Int b) { return build<arith::AndIOp, Int>({a, b}); }
Int operator|(Int a, Int b) { return build<arith::OrIOp, Int>({a, b}); }
Int operator^(Int a, Int b) { return build<arith::XOrIOp, Int>({a, b}); }

Int operator<<(Int a, Int count) {
  return build<arith::ShLIOp, Int>({a, count});
}

Int operator>>(Int a, Int count) {
  return build<arith::ShRUIOp, Int>({a, count});
}

static Bool compare(IntTest test, Int a, Int b) {
  return build<arith::CmpIOp, Bool>({a, b}, test);
}

Bool operator==(Int a, Int b) { return compare(IntTest::eq, a, b); }
Bool operator!=(Int a, Int b) { return compare(IntTest::ne, a, b); }
Bool operator<(Int a, Int b) { return compare(IntTest::slt, a, b); }
Bool unsignedLess(Int a, Int b) { return compare(IntTest::ult, a, b); }

Int shiftRightSigned(Int a, Int count) {
  return build<arith::ShRSIOp, Int>({a, count});
}

Int multiplyHigh(Int a, Int b) {
  return build<arith::MulUIExtendedOp, Int>({a, b});
}

Int leadingZeros(Int a) { return build<math::CountLeadingZerosOp, Int>({a}); }

Int clamp(Int a, int64_t low, int64_t high) {
  Int raised = build<arith::MaxSIOp, Int>({a, Int(low)});
  return build<arith::MinSIOp, Int>({raised, Int(high)});
}

Int select(Bool condition, Int a, Int b) {
  return build<arith::SelectOp, Int>({a, b}, condition.getValue());
}

Int resize(Int a, int width) {
  Emitter &b = a.getBuilder();
  return {b,
          b.resize(a.getValue(), b.getIntegerType(width), /*isSigned=*/true)};
}

Int toInt(Bool condition, int width) {
  return convert<arith::ExtUIOp, Int>(
      condition, condition.getBuilder().getIntegerType(width));
}

Real operator-(Real a) { return build<arith::NegFOp, Real>({a}); }
Real operator+(Real a, Real b) { return build<arith::AddFOp, Real>({a, b}); }
Real operator-(Real a, Real b) { return build<arith::SubFOp, Real>({a, b}); }
Real operator*(Real a, Real b) { return build<arith::MulFOp, Real>({a, b}); }
Real operator/(Real a, Real b) { return build<arith::DivFOp, Real>({a, b}); }

static Bool compare(FloatTest test, Real a, Real b) {
  return build<arith::CmpFOp, Bool>({a, b}, test);
}

Bool operator==(Real a, Real b) { return compare(FloatTest::OEQ, a, b); }
Bool operator!=(Real a, Real b) { return compare(FloatTest::ONE, a, b); }
Bool operator<(Real a, Real b) { return compare(FloatTest::OLT, a, b); }
Bool operator>(Real a, Real b) { return compare(FloatTest::OGT, a, b); }
Bool operator>=(Real a, Real b) { return compare(FloatTest::OGE, a, b); }
Bool isNaN(Real a) { return compare(FloatTest::UNO, a, a); }

Real fma(Real a, Real b, Real c) { return build<math::FmaOp, Real>({a, b, c}); }
Real sqrt(Real a) { return build<math::SqrtOp, Real>({a}); }
Real abs(Real a) { return build<math::AbsFOp, Real>({a}); }
Real trunc(Real a) { return build<math::TruncOp, Real>({a}); }
Real floor(Real a) { return build<math::FloorOp, Real>({a}); }
Real rint(Real a) { return build<math::RoundEvenOp, Real>({a}); }

Real copysign(Real magnitude, Real sign) {
  return build<math::CopySignOp, Real>({magnitude, sign});
}

Real select(Bool condition, Real a, Real b) {
  return build<arith::SelectOp, Real>({a, b}, condition.getValue());
}

Real fmin(Real a, Real b) { return build<arith::MinNumFOp, Real>({a, b}); }
Real fmax(Real a, Real b) { return build<arith::MaxNumFOp, Real>({a, b}); }
Real atMost(Real a, Real limit) { return select(limit < a, limit, a); }
Real atLeast(Real a, Real limit) { return select(limit > a, limit, a); }

Real clamp(Real a, double low, double high) {
  return atMost(atLeast(a, low), high);
}

Real approximate(Approximation function, Real a, bool flush) {
  return build<ApproxOp, Real>({a}, a.getType(), function, flush);
}

Int toBits(Real a) {
  return convert<arith::BitcastOp, Int>(
      a, a.getBuilder().getIntegerType(a.getWidth()));
}

static Type getFloatAsWideAs(Int a) {
  return a.getWidth() == 32 ? a.getBuilder().getF32Type()
                            : a.getBuilder().getF64Type();
}

Real fromBits(Int bits) {
  return convert<arith::BitcastOp, Real>(bits, getFloatAsWideAs(bits));
}

Real toReal(Int a) {
  // Few SIMD units convert 64-bit integers.
  return convert<arith::SIToFPOp, Real>(resize(a, 32), getFloatAsWideAs(a));
}

} // namespace sarek::formula
