// Gives IEEE results to the float ops that Vulkan lacks or leaves inexact.

#include "../../Transforms/Math/Functions.h"
#include "Legalize.h"

namespace sarek {
using namespace formula;

static Real withSignOf(Real magnitude, Real sign) {
  int64_t rest = llvm::maxIntN(sign.getWidth());
  Int kept = toBits(magnitude) & rest;
  return fromBits(kept | (toBits(sign) & ~rest));
}

/// An integer that orders floats, with -0 below +0.
static Int getOrder(Real x) {
  Int bits = toBits(x);
  return bits ^ (shiftRightSigned(bits, x.getWidth() - 1) >> 1);
}

static bool isPlainConstant(Real x) {
  APFloat value(0.0);
  return matchPattern(x.getValue(), m_ConstantFloat(&value)) &&
         (value.isNormal() || value.isInfinity());
}

static Real extreme(Real a, Real b, bool greatest, bool ignoresNaN) {
  if (isPlainConstant(a))
    std::swap(a, b);
  if (ignoresNaN && isPlainConstant(b))
    return select(greatest ? a > b : a < b, a, b);
  Int first = getOrder(a), second = getOrder(b);
  Real ordered = select(greatest ? second < first : first < second, a, b);
  Real checked = select(isNaN(a), ignoresNaN ? b : a, ordered);
  return select(isNaN(b), ignoresNaN ? a : b, checked);
}

/// Drivers differ on ties in `RoundEven`.
static Real roundToEven(Real x) {
  double integral = std::ldexp(1.0, x.getFormat().fractionBits);
  Real a = abs(x);
  Real rounded = (a + integral) - integral;
  return withSignOf(select(a < integral, rounded, a), x);
}

static Real divideWide(Real a, Real b) {
  Type wide = a.getBuilder().getF64Type();
  Real dividend = convert<arith::ExtFOp, Real>(a, wide);
  return convert<arith::TruncFOp, Real>(
      dividend / convert<arith::ExtFOp, Real>(b, wide), a.getType());
}

/// Vulkan allows 2.5 ULP. With a correctly rounded reciprocal, and a quotient
/// within one ULP, one more step by the exact remainder rounds correctly.
static Real divide(Emitter &b, Real x, Real y, const VulkanArch &arch) {
  auto refine = [&] {
    Real inverse = 1 / y;
    inverse = fma(fma(-y, inverse, 1), inverse, inverse);
    Real quotient = x * inverse;
    for (int step = 0; step < 2; ++step)
      quotient = fma(fma(-y, quotient, x), inverse, quotient);
    return Values{quotient.getValue()};
  };
  auto fallBack = [&] {
    return Values{(arch.has(VulkanFeature::Float64) ? divideWide(x, y) : x / y)
                      .getValue()};
  };
  // Within this range no step overflows or underflows.
  auto isModerate = [](Real z) {
    Bool large = abs(z) > 0x1p-60;
    return large & (abs(z) < 0x1p60);
  };
  Bool moderate = isModerate(x);
  moderate = moderate & isModerate(y);
  return {b, b.ifElse(moderate.getValue(), refine, fallBack).front()};
}

static Real squareRoot(Real x) {
  Bool tiny = x < 0x1p-96;
  Real scaled = select(tiny, x * 0x1p64, x);
  Real inverse = approximate(Approximation::Rsqrt, scaled, /*flush=*/true);
  Real root = scaled * inverse, half = inverse * 0.5;
  Real error = fma(-root, half, 0.5);
  root = fma(root, error, root);
  half = fma(half, error, half);
  root = fma(fma(-root, root, scaled), half, root);
  root = select(tiny, root * 0x1p-32, root);
  Bool zero = scaled == 0.0;
  return select(zero | (scaled == kInfinity), scaled, root);
}

static bool allows(Operation *op, arith::FastMathFlags flags) {
  return bitEnumContainsAny(
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
      flags);
}

static std::optional<Real> expandBinary(Emitter &b, Operation *op, Real x,
                                        Real y, const VulkanArch &arch) {
  if (isa<arith::MinNumFOp, arith::MaxNumFOp, arith::MinimumFOp,
          arith::MaximumFOp>(op))
    return extreme(x, y, isa<arith::MaxNumFOp, arith::MaximumFOp>(op),
                   isa<arith::MinNumFOp, arith::MaxNumFOp>(op));
  if (isa<math::CopySignOp>(op))
    return withSignOf(x, y);
  if (isa<arith::DivFOp>(op) && x.isF32() &&
      arch.has(VulkanFeature::FusedFma) &&
      !allows(op, arith::FastMathFlags::arcp | arith::FastMathFlags::afn))
    return divide(b, x, y, arch);
  return std::nullopt;
}

static std::optional<Real> expandUnary(Operation *op, Real x,
                                       const VulkanArch &arch) {
  // `UnpackHalf2x16` may flush denormals, and `PackHalf2x16` may truncate.
  if (isa<arith::ExtFOp>(op) && x.getType().isF16())
    return widenByBits(x);
  if (isa<arith::TruncFOp>(op) && op->getResult(0).getType().isF16())
    return narrowByBits(x, op->getResult(0).getType());
  if (isa<math::RoundEvenOp>(op))
    return roundToEven(x);
  if (isa<math::TruncOp>(op))
    return withSignOf(build<math::FloorOp, Real>({abs(x)}), x);
  if (isa<math::SqrtOp>(op) && x.isF32() && arch.has(VulkanFeature::FusedFma) &&
      !allows(op, arith::FastMathFlags::afn))
    return squareRoot(x);
  return std::nullopt;
}

Value expandFloat(Emitter &b, Operation *op, const VulkanArch &arch) {
  if (op->getNumOperands() == 0)
    return {};
  Real x(b, op->getOperand(0));
  std::optional<Real> result =
      op->getNumOperands() == 2
          ? expandBinary(b, op, x, Real(b, op->getOperand(1)), arch)
          : expandUnary(op, x, arch);
  return result ? result->getValue() : Value();
}

/// Scales around an instruction that may flush denormals.
static Real keepDenormals(Approximation function, Real x) {
  if (function == Approximation::Exp2) {
    Bool tiny = x < -126;
    Real y = approximate(function, select(tiny, x * 0.5, x), /*flush=*/true);
    return select(tiny, y * y, y);
  }
  Bool tiny = abs(x) < x.getFormat().smallestNormal();
  Real y = approximate(function, select(tiny, x * 0x1p24, x), /*flush=*/true);
  return select(tiny, y * 0x1p12, y);
}

Value expandApproximation(Emitter &b, Operation *op) {
  auto approx = dyn_cast<ApproxOp>(op);
  if (!approx)
    return {};
  Approximation function = approx.getFunction();
  Real x(b, approx.getValue());
  if (function == Approximation::Rcp)
    return arith::DivFOp::create(b, b.like(approx, 1), approx.getValue(),
                                 arith::FastMathFlags::arcp);
  if (!approx.getFlush() &&
      (function == Approximation::Exp2 || function == Approximation::Rsqrt))
    return keepDenormals(function, x).getValue();
  return {};
}

} // namespace sarek
