// The `complex` dialect on f32. Each step of a formula is rounded by itself.

#include "Decoder.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

#include <cmath>

namespace sarek::interpreter {

namespace {
/// Fills one register.
struct Complex {
  float re, im;
};
} // namespace

static constexpr Number kPart{Number::F32, 32};
static constexpr Bits kRealSign = Bits(1) << 31;
static constexpr Bits kImaginarySign = Bits(1) << 63;

static Bits makeComplex(Bits re, Bits im) { return re | im << 32; }
static Bits getReal(Bits z) { return kPart.wrap(z); }
static Bits getImaginary(Bits z) { return z >> 32; }

static Complex add(Complex x, Complex y) { return {x.re + y.re, x.im + y.im}; }

static Complex subtract(Complex x, Complex y) {
  return {x.re - y.re, x.im - y.im};
}

static Complex multiply(Complex x, Complex y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

/// Smith's method, which avoids squaring the divisor.
static Complex divide(Complex x, Complex y) {
  auto [a, b] = x;
  auto [c, d] = y;
  if (std::fabs(c) >= std::fabs(d)) {
    float r = d / c, t = c + d * r;
    return {(a + b * r) / t, (b - a * r) / t};
  }
  float r = c / d, t = c * r + d;
  return {(a * r + b) / t, (b * r - a) / t};
}

using UnaryRule = Bits (*)(Bits);
using BinaryRule = Bits (*)(Bits, Bits);

template <Complex (*compute)(Complex, Complex)>
static Bits onBits(Bits x, Bits y) {
  return std::bit_cast<Bits>(
      compute(std::bit_cast<Complex>(x), std::bit_cast<Complex>(y)));
}

static Bits areEqual(Bits x, Bits y) {
  return compare(Relation::Eq, kPart, getReal(x), getReal(y)) &&
         compare(Relation::Eq, kPart, getImaginary(x), getImaginary(y));
}

static Bits getMagnitude(Bits z) {
  return evaluate(MathFunction::Hypot, kPart, {getReal(z), getImaginary(z)});
}

bool decodeComplex(Decoder &decoder, Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("complex."))
    return false;
  UnaryRule unary =
      StringSwitch<UnaryRule>(name)
          .Case("re", getReal)
          .Case("im", getImaginary)
          .Case("abs", getMagnitude)
          .Case("neg", [](Bits z) { return z ^ kRealSign ^ kImaginarySign; })
          .Case("conj", [](Bits z) { return z ^ kImaginarySign; })
          .Default(nullptr);
  BinaryRule binary =
      StringSwitch<BinaryRule>(name)
          .Case("create", makeComplex)
          .Case("add", onBits<add>)
          .Case("sub", onBits<subtract>)
          .Case("mul", onBits<multiply>)
          .Case("div", onBits<divide>)
          .Case("eq", areEqual)
          .Case("neq", [](Bits x, Bits y) { return areEqual(x, y) ^ 1; })
          .Default(nullptr);
  if (unary)
    decoder.emitUnary(op, unary);
  else if (binary)
    decoder.emitBinary(op, binary);
  else if (auto constant = dyn_cast<complex::ConstantOp>(op))
    decoder.emitConstant(decoder[constant],
                         makeComplex(toBits(constant.getValue()[0]),
                                     toBits(constant.getValue()[1])));
  else
    return false;
  return true;
}

} // namespace sarek::interpreter
