// `sarek.math`, and the float functions of the `math` dialect.

#include "Decoder.h"

namespace sarek::interpreter {

static void emitFunction(Decoder &decoder, MathFunction function,
                         ValueRange inputs, Value result) {
  Registers operands = decoder.getFirsts(inputs);
  operands.resize(3, operands.front());
  decoder.emit([function, operands, type = decoder.numberOf(result),
                target = decoder[result]](Thread &thread) {
    thread[target] = evaluate(
        function, type,
        {thread[operands[0]], thread[operands[1]], thread[operands[2]]});
  });
}

static void emitSarekFunction(Decoder &decoder, MathOp op) {
  emitFunction(decoder, op.getFunction(), op.getInputs(), op.getResult(0));
  if (op.getFunction() != MathFunction::Frexp)
    return;
  Value input = op.getInputs().front();
  decoder.emit([type = decoder.numberOf(input), value = decoder[input],
                exponent = decoder[op.getResult(1)]](Thread &thread) {
    thread[exponent] = kI32.wrap(getExponent(type.toDouble(thread[value])));
  });
}

static void emitIntegerPower(Decoder &decoder, math::FPowIOp op) {
  Number type = decoder.numberOf(op);
  Number exponent = decoder.numberOf(op.getRhs()).with(Number::Signed);
  decoder.emitBinary(op, [=](Bits a, Bits b) {
    return apply(BinaryKind::Pow, type, a, convert(exponent, type, b));
  });
}

static void emitClassTest(Decoder &decoder, Operation *op,
                          bool (APFloat::*test)() const) {
  Number type = decoder.numberOf(op->getOperand(0));
  decoder.emitUnary(op, [=](Bits a) { return (type.toAPFloat(a).*test)(); });
}

static void emitClamp(Decoder &decoder, math::ClampFOp op) {
  decoder.emit([type = decoder.numberOf(op), target = decoder[op],
                operands =
                    decoder.getFirsts(op->getOperands())](Thread &thread) {
    auto get = [&](size_t i) { return type.toAPFloat(thread[operands[i]]); };
    thread[target] =
        toBits(llvm::maximum(llvm::minimum(get(0), get(2)), get(1)));
  });
}

/// All but three ops of the `math` dialect have their function's name.
static std::optional<MathFunction> getFunction(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("math."))
    return std::nullopt;
  return StringSwitch<std::optional<MathFunction>>(name)
      .Case("absf", MathFunction::Abs)
      .Case("powf", MathFunction::Pow)
      .Case("roundeven", MathFunction::Rint)
      .Default(symbolizeMathFunction(name));
}

bool decodeMath(Decoder &decoder, Operation *op) {
  if (auto own = dyn_cast<MathOp>(op)) {
    emitSarekFunction(decoder, own);
  } else if (std::optional<MathFunction> function = getFunction(op)) {
    emitFunction(decoder, *function, op->getOperands(), op->getResult(0));
  } else if (auto both = dyn_cast<math::SincosOp>(op)) {
    emitFunction(decoder, MathFunction::Sin, op->getOperands(), both.getSin());
    emitFunction(decoder, MathFunction::Cos, op->getOperands(), both.getCos());
  } else if (auto power = dyn_cast<math::FPowIOp>(op)) {
    emitIntegerPower(decoder, power);
  } else if (isa<math::IsNaNOp>(op)) {
    emitClassTest(decoder, op, &APFloat::isNaN);
  } else if (isa<math::IsInfOp>(op)) {
    emitClassTest(decoder, op, &APFloat::isInfinity);
  } else if (isa<math::IsFiniteOp>(op)) {
    emitClassTest(decoder, op, &APFloat::isFinite);
  } else if (isa<math::IsNormalOp>(op)) {
    emitClassTest(decoder, op, &APFloat::isNormal);
  } else if (auto clamp = dyn_cast<math::ClampFOp>(op)) {
    emitClamp(decoder, clamp);
  } else {
    return false;
  }
  return true;
}

} // namespace sarek::interpreter
