// The `complex` dialect. Each step of a formula is rounded by itself.

#include "Decoder.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

#include <cmath>
#include <cstring>

namespace sarek::interpreter {

namespace {
/// Lies in registers as it does in memory: in one with f32, in two with f64.
template <typename Part>
struct Complex {
  static Complex create(Part re, Part im) { return {re, im}; }
  static Part getReal(Complex z) { return z.re; }
  static Part getImaginary(Complex z) { return z.im; }
  static Complex negate(Complex z) { return {-z.re, -z.im}; }
  static Complex conjugate(Complex z) { return {z.re, -z.im}; }
  static Complex add(Complex x, Complex y) {
    return {x.re + y.re, x.im + y.im};
  }

  static Complex subtract(Complex x, Complex y) {
    return {x.re - y.re, x.im - y.im};
  }

  static Complex multiply(Complex x, Complex y) {
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
  }

  /// Smith's method, which avoids squaring the divisor. As in NumPy, a divisor
  /// of zero divides each part by +0.
  static Complex divide(Complex x, Complex y) {
    auto [a, b] = x;
    auto [c, d] = y;
    if (c == 0 && d == 0)
      return {a / std::fabs(c), b / std::fabs(c)};
    if (std::fabs(c) >= std::fabs(d)) {
      Part r = d / c, t = c + d * r;
      return {(a + b * r) / t, (b - a * r) / t};
    }
    Part r = c / d, t = c * r + d;
    return {(a * r + b) / t, (b * r - a) / t};
  }

  static Part getMagnitude(Complex z) {
    return kF64.toDouble(
        evaluate(MathFunction::Hypot, kF64,
                 {kF64.fromDouble(z.re), kF64.fromDouble(z.im)}));
  }

  static bool areEqual(Complex x, Complex y) {
    return x.re == y.re && x.im == y.im;
  }

  static bool differ(Complex x, Complex y) { return !areEqual(x, y); }

  Part re, im;
};
} // namespace

template <typename T>
static T read(Thread &thread, Register first) {
  T value;
  std::memcpy(&value, thread.at(first), sizeof(T));
  return value;
}

/// Emits `compute`, whose parameters and result have the types of the op's.
template <auto compute>
static void emitRule(Decoder &decoder, Operation *op) {
  using Traits = llvm::function_traits<decltype(compute)>;
  using Operand = typename Traits::template arg_t<0>;
  decoder.emit([operands = decoder.getFirsts(op->getOperands()),
                target = decoder[op->getResult(0)]](Thread &thread) {
    auto first = read<Operand>(thread, operands[0]);
    typename Traits::result_t result;
    if constexpr (Traits::num_args == 1)
      result = compute(first);
    else
      result = compute(first, read<Operand>(thread, operands[1]));
    // A result that is narrower than a register is extended with zeros.
    thread[target] = 0;
    std::memcpy(thread.at(target), &result, sizeof(result));
  });
}

static void emitConstant(Decoder &decoder, Operation *op) {
  auto constant = cast<complex::ConstantOp>(op);
  Bits re = toBits(constant.getValue()[0]), im = toBits(constant.getValue()[1]);
  Register first = decoder[constant];
  if (constant.getType().getElementType().isF32())
    return decoder.emitConstant(first, re | im << 32);
  decoder.emitConstant(first, re);
  decoder.emitConstant(first + 1, im);
}

using Rule = void (*)(Decoder &, Operation *);

template <typename Part>
static Rule findRule(StringRef name) {
  using C = Complex<Part>;
  return StringSwitch<Rule>(name)
      .Case("constant", emitConstant)
      .Case("create", emitRule<C::create>)
      .Case("re", emitRule<C::getReal>)
      .Case("im", emitRule<C::getImaginary>)
      .Case("abs", emitRule<C::getMagnitude>)
      .Case("neg", emitRule<C::negate>)
      .Case("conj", emitRule<C::conjugate>)
      .Case("add", emitRule<C::add>)
      .Case("sub", emitRule<C::subtract>)
      .Case("mul", emitRule<C::multiply>)
      .Case("div", emitRule<C::divide>)
      .Case("eq", emitRule<C::areEqual>)
      .Case("neq", emitRule<C::differ>)
      .Default(nullptr);
}

bool decodeComplex(Decoder &decoder, Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("complex."))
    return false;
  Value sample = op->getNumOperands() ? op->getOperand(0) : op->getResult(0);
  Type part = sample.getType();
  if (auto pair = dyn_cast<ComplexType>(part))
    part = pair.getElementType();
  Rule rule = part.isF32() ? findRule<float>(name) : findRule<double>(name);
  if (rule)
    rule(decoder, op);
  return rule != nullptr;
}

} // namespace sarek::interpreter
