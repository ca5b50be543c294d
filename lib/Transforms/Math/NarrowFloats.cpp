// Computes with narrow floats, such as f16 and bf16, in f32.
//
// f32 has more than twice their precision, so rounding a sum, product, quotient
// or square root twice does no harm. Other results are first rounded to odd:
// truncated, with the last bit set if anything was lost. Such a number rounds
// to a narrower type as the exact one would.

#include "sarek/Transforms/MathLibrary.h"

#include "Functions.h"
#include "sarek/Dialect/NumberTypes.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
using namespace formula;

static constexpr Format kF32{32, 23, 127};

// A format with the exponents of an f32, as bf16 is, is the upper part of one.
// Any other format needs its exponent rebiased, and its denormals scaled.

/// The difference of the biases, in the place of an f32's exponent.
static int64_t getRebias(Format format) {
  return int64_t{kF32.bias - format.bias} << kF32.fractionBits;
}

Real formula::widenByBits(Real x) {
  Format format = x.getFormat();
  int extraBits = kF32.fractionBits - format.fractionBits;
  int64_t rebias = getRebias(format), sign = 1 << (format.width - 1);
  Int bits =
      convert<arith::ExtUIOp, Int>(toBits(x), x.getBuilder().getI32Type());
  if (rebias == 0)
    return fromBits(bits << extraBits);
  Int magnitude = bits & (sign - 1);
  Int moved = (magnitude << extraBits) + rebias;
  Int normal = select(magnitude < format.exponentMask(), moved, moved + rebias);
  Int denormal = toBits(toReal(magnitude) * std::ldexp(format.smallestNormal(),
                                                       -format.fractionBits));
  Int wide = select(magnitude < (1 << format.fractionBits), denormal, normal);
  return fromBits(wide | ((bits & sign) << (kF32.width - format.width)));
}

static Int roundToUpperPart(Real x, int extraBits) {
  constexpr int64_t kQuietBit = 0x400000;
  Int bits = toBits(x);
  // A tie carries into the upper part only if that is odd.
  Int rounded = bits + ((1 << (extraBits - 1)) - 1) + ((bits >> extraBits) & 1);
  return select(isNaN(x), bits | kQuietBit, rounded) >> extraBits;
}

static Int roundAndRebias(Real x, Format format, int extraBits) {
  Real a = abs(x);
  Int bits = toBits(a);
  Int tie = ((bits >> extraBits) & 1) +
            ((1 << (extraBits - 1)) - 1 - getRebias(format));
  Int normal = (bits + tie) >> extraBits;
  // Just above this number, f32s are as far apart as the format's denormals.
  double coarse = std::ldexp(format.smallestNormal(), extraBits);
  Int denormal = toBits(a + coarse) & (2 * format.fractionMask() + 1);
  Int finite = select(a < format.smallestNormal(), denormal, normal);
  int64_t infinity = format.exponentMask();
  int64_t nan = infinity | 1 << (format.fractionBits - 1);
  Int special = select(isNaN(x), bits.constant(nan), infinity);
  Int magnitude = select(a < std::ldexp(2.0, format.bias), finite, special);
  return magnitude | ((toBits(x) >> (kF32.width - format.width)) &
                      (1 << (format.width - 1)));
}

Real formula::narrowByBits(Real x, Type type) {
  Format format = Format::of(type);
  int extraBits = kF32.fractionBits - format.fractionBits;
  Int bits = getRebias(format) == 0 ? roundToUpperPart(x, extraBits)
                                    : roundAndRebias(x, format, extraBits);
  return convert<arith::BitcastOp, Real>(resize(bits, format.width), type);
}

static Real widen(Real x) {
  return isBitsOnlyFloat(x.getType())
             ? widenByBits(x)
             : convert<arith::ExtFOp, Real>(x, x.getBuilder().getF32Type());
}

static Real narrow(Real x, Type type) {
  return isBitsOnlyFloat(type) ? narrowByBits(x, type)
                               : convert<arith::TruncFOp, Real>(x, type);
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
  constexpr int kKeptBits = 16;
  int width = value.getWidth();
  Int magnitude = isSigned ? value ^ shiftRightSigned(value, width - 1) : value;
  Int lost = value.constant(-1) >> kKeptBits >> leadingZeros(magnitude | 1);
  return (value | ((value & lost) + lost)) & (lost ^ -1);
}

/// Builds `op` once more, on `inputs` and with f32 for its narrow results.
static Values buildWide(Emitter &builder, Operation *op, ValueRange inputs) {
  Operation *wide = op->clone();
  wide->setOperands(inputs);
  for (Value result : wide->getResults())
    if (isNarrowFloat(result.getType()))
      result.setType(builder.getF32Type());
  return builder.insert(wide)->getResults();
}

static bool isCallOf(Operation *op, MathFunction function) {
  auto call = dyn_cast<MathOp>(op);
  return call && call.getFunction() == function;
}

/// The results of `op`, with an f32 in place of each narrow float.
static Values computeWide(Emitter &builder, Operation *op) {
  Values inputs;
  for (Value input : op->getOperands())
    inputs.push_back(isNarrowFloat(input.getType())
                         ? widen({builder, input}).getValue()
                         : input);
  auto real = [&](size_t index) { return Real(builder, inputs[index]); };

  Type type = op->getResult(0).getType();
  if (isa<arith::ExtFOp>(op) && !type.isF64())
    return inputs;
  if (isa<arith::TruncFOp>(op))
    return {truncateToOdd(real(0)).getValue()};
  if (isa<math::FmaOp>(op) || isCallOf(op, MathFunction::Fma))
    return {fmaToOdd(real(0), real(1), real(2)).getValue()};
  // An integer that an f32 cannot hold is infinite in a type of small range.
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
      Format::of(type).bias > kF32.fractionBits) {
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
    if ((from.isF32() || to.isF32()) && !isBitsOnlyFloat(from) &&
        !isBitsOnlyFloat(to))
      return false;
  }
  return llvm::any_of(op->getOperandTypes(), isNarrowFloat) ||
         llvm::any_of(op->getResultTypes(), isNarrowFloat);
}

void widenNarrowFloats(Operation *root) {
  rewriteOps(root, [](Emitter &builder, Operation *op) -> Replacement {
    if (!needsWidening(op))
      return std::nullopt;
    Values results = computeWide(builder, op);
    for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
      if (isNarrowFloat(type))
        result = narrow({builder, result}, type).getValue();
    return results;
  });
}

} // namespace sarek
