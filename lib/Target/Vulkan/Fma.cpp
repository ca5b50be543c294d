// A correctly rounded fma, for drivers that may round the product of theirs.
//
// The exact result is split into a head and a tail. The tail is rounded to odd,
// so that the last addition rounds as the exact sum would (Boldo and
// Melquiond).

#include "../../Transforms/Math/Numerics.h"
#include "Legalize.h"

namespace sarek {
using namespace formula;

static Real addToOdd(Real a, Real b) {
  auto [sum, error] = exactSumInAnyOrder(a, b);
  Int bits = toBits(sum);
  Int truncated =
      bits + shiftRightSigned(bits ^ toBits(error), a.getWidth() - 1);
  return select(error != 0.0, fromBits(truncated | 1), sum);
}

/// f64 holds the product of two f32.
static Real fmaInF64(Real a, Real b, Real c) {
  auto widen = [](Real x) {
    return convert<arith::ExtFOp, Real>(x, x.getBuilder().getF64Type());
  };
  Real product = widen(a);
  product = product * widen(b);
  return convert<arith::TruncFOp, Real>(addToOdd(product, widen(c)),
                                        a.getType());
}

/// Two halves whose products are exact.
static DoubleWord halve(Real x) {
  int64_t unit = int64_t{1} << (x.getFormat().fractionBits / 2 + 1);
  Real high = fromBits((toBits(x) + unit / 2) & -unit);
  return {high, x - high};
}

static DoubleWord twoProduct(Real a, Real b) {
  DoubleWord x = halve(a), y = halve(b);
  Real product = a * b, error = x.high * y.high - product;
  error = error + x.high * y.low;
  error = error + x.low * y.high;
  return {product, error + x.low * y.low};
}

/// A significand of either sign, in [1, 2).
static Split normalize(Real x, bool denormals = true) {
  Split parts = denormals ? split(abs(x), 1) : splitNormal(abs(x), 1);
  return {flipSign(parts.significand, toBits(x)), parts.exponent};
}

/// Works on the significands, so that no step overflows or underflows.
static Real fmaInPlace(Real a, Real b, Real c) {
  Format format = a.getFormat();
  int precision = format.fractionBits + 1, reach = format.bias + precision + 2;
  Split x = normalize(a), y = normalize(b), z = normalize(c);
  Int exponent = x.exponent + y.exponent, gap = z.exponent - exponent;
  // Far below the product, only the addend's sign matters. Far above it, the
  // product does not.
  int farBelow = -2 * precision - 8, farAbove = precision + 4;
  Real addend =
      z.significand * powerOfTwo(clamp(gap, farBelow, farAbove) + format.bias);
  DoubleWord product = twoProduct(x.significand, y.significand);
  DoubleWord sum = exactSumInAnyOrder(product.high, addend);
  Real rounded = sum.high + addToOdd(sum.low, product.low);
  Split total = normalize(rounded, /*denormals=*/false);
  Real result =
      scale(total.significand,
            clamp(exponent + total.exponent, -reach, reach) + 2 * format.bias);
  result = select(rounded == 0.0, rounded, result);
  Bool matters = gap < farAbove;
  result = select(matters & (abs(c) < kInfinity), result, c);

  Real plain = a * b;
  result = select(c == 0.0, plain, result);
  auto isOrdinary = [](Real factor) {
    Bool finite = abs(factor) < kInfinity;
    return finite & (factor != 0.0);
  };
  Bool ordinary = isOrdinary(a);
  ordinary = ordinary & isOrdinary(b);
  return select(ordinary, result, plain + c);
}

Value expandFma(Emitter &b, Operation *op, const VulkanArch &arch) {
  if (!isa<math::FmaOp>(op) || arch.has(VulkanFeature::FusedFma))
    return {};
  Real x(b, op->getOperand(0)), y(b, op->getOperand(1)),
      z(b, op->getOperand(2));
  if (x.isF32() && arch.has(VulkanFeature::Float64))
    return fmaInF64(x, y, z).getValue();
  return fmaInPlace(x, y, z).getValue();
}

} // namespace sarek
