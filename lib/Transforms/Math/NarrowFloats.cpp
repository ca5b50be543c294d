// Computes with f16 and bf16 in f32.
//
// f32 has more than twice their precision, so rounding a sum, product, quotient
// or square root twice does no harm. Other results are first rounded to odd:
// truncated, with the last bit set if anything was lost. Such a number rounds
// to a narrower type as the exact one would.

#include "sarek/Transforms/MathLibrary.h"

#include "Expression.h"

namespace sarek {
using namespace formula;

/// A bf16 is the upper half of an f32.
constexpr int kHalfBits = 16;

static bool isNarrow(Type type) { return type.isF16() || type.isBF16(); }

static Real widen(Real x) {
  ImplicitLocOpBuilder &builder = x.getBuilder();
  if (x.getType().isF16())
    return convert<arith::ExtFOp, Real>(x, builder.getF32Type());
  return fromBits(convert<arith::ExtUIOp, Int>(toBits(x), builder.getI32Type())
                  << kHalfBits);
}

static Real narrow(Real x, Type type) {
  if (type.isF16())
    return convert<arith::TruncFOp, Real>(x, type);
  constexpr int64_t kBelowTie = 0x7fff, kQuietBit = 0x400000;
  Int bits = toBits(x);
  // A tie carries into the upper half only if that is odd.
  Int rounded = bits + kBelowTie + ((bits >> kHalfBits) & 1);
  Int upper = select(isNaN(x), bits | kQuietBit, rounded) >> kHalfBits;
  return convert<arith::BitcastOp, Real>(resize(upper, kHalfBits), type);
}

/// Turns a number that was rounded to nearest into one rounded to odd.
static Real roundToOdd(Real nearest, Bool inexact, Bool grew) {
  int width = nearest.getWidth();
  Int truncated = toBits(nearest) - toInt(grew, width);
  return fromBits(truncated | toInt(inexact, width));
}

static Real truncateToOdd(Real x) {
  if (x.isF32())
    return x;
  Real nearest = convert<arith::TruncFOp, Real>(x, x.getBuilder().getF32Type());
  Real back = convert<arith::ExtFOp, Real>(nearest, x.getType());
  return roundToOdd(nearest, back != x, abs(back) > abs(x));
}

static Real fmaToOdd(Real a, Real b, Real c) {
  // The product fits an f32's significand, so this is the error of a plain sum.
  // It stays inside fmas, since that of two bf16 may be out of range.
  Real sum = fma(a, b, c);
  Real error =
      select(abs(a * b) >= abs(c), fma(a, b, -sum) + c, fma(a, b, c - sum));
  Bool inexact = error != 0.0;
  return roundToOdd(sum, inexact,
                    inexact & ((toBits(error) ^ toBits(sum)) < 0));
}

/// Rounds an integer to odd, at few enough bits for an f32 to hold it.
static Int shortenToOdd(Int value, bool isSigned) {
  int width = value.getWidth();
  Int magnitude = isSigned ? value ^ shiftRightSigned(value, width - 1) : value;
  Int lost = value.constant(-1) >> kHalfBits >> leadingZeros(magnitude | 1);
  return (value | ((value & lost) + lost)) & (lost ^ -1);
}

/// Builds `op` once more, on `inputs` and with f32 for its narrow results.
static SmallVector<Value> buildWide(ImplicitLocOpBuilder &builder,
                                    Operation *op, ValueRange inputs) {
  Operation *wide = op->clone();
  wide->setOperands(inputs);
  for (Value result : wide->getResults())
    if (isNarrow(result.getType()))
      result.setType(builder.getF32Type());
  return builder.insert(wide)->getResults();
}

static bool isCallOf(Operation *op, MathFunction function) {
  auto call = dyn_cast<MathOp>(op);
  return call && call.getFunction() == function;
}

/// The results of `op`, with an f32 in place of each narrow float.
static SmallVector<Value> computeWide(ImplicitLocOpBuilder &builder,
                                      Operation *op) {
  SmallVector<Value> inputs;
  for (Value input : op->getOperands())
    inputs.push_back(
        isNarrow(input.getType()) ? widen({builder, input}).getValue() : input);
  auto real = [&](size_t index) { return Real(builder, inputs[index]); };

  Type type = op->getResult(0).getType();
  if (isa<arith::ExtFOp>(op) && type.isF32())
    return inputs;
  if (isa<arith::TruncFOp>(op))
    return {truncateToOdd(real(0)).getValue()};
  if (isa<math::FmaOp>(op) || isCallOf(op, MathFunction::Fma))
    return {fmaToOdd(real(0), real(1), real(2)).getValue()};
  // An integer that an f32 cannot hold is infinite as an f16 in any case.
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && type.isBF16()) {
    Int value(builder, inputs[0]);
    if (value.getWidth() > std::numeric_limits<float>::digits)
      inputs[0] = shortenToOdd(value, isa<arith::SIToFPOp>(op)).getValue();
  }
  return buildWide(builder, op, inputs);
}

static bool needsWidening(Operation *op) {
  if (!isa<MathOp>(op) &&
      !isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()))
    return false;
  if (isa<arith::ConstantOp, arith::BitcastOp, arith::SelectOp>(op) ||
      isCallOf(op, MathFunction::Nextafter))
    return false;
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
    if ((from.isF16() && to.isF32()) || (from.isF32() && to.isF16()))
      return false;
  }
  return llvm::any_of(op->getOperandTypes(), isNarrow) ||
         llvm::any_of(op->getResultTypes(), isNarrow);
}

void widenNarrowFloats(Operation *root) {
  root->walk([](Operation *op) {
    if (!needsWidening(op))
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    SmallVector<Value> results = computeWide(builder, op);
    for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
      if (isNarrow(type))
        result = narrow({builder, result}, type).getValue();
    op->replaceAllUsesWith(results);
    op->erase();
  });
}

} // namespace sarek
