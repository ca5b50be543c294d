// Chooses the expansion of a math op.

#include "sarek/Transforms/MathLibrary.h"
#include "sarek/Dialect/OpBudget.h"

#include "Functions.h"

namespace sarek {
using namespace formula;

/// The version of `function` that every device can run.
static Real expandPortably(MathFunction function, ArrayRef<Real> inputs) {
  Real x = inputs.front();
  switch (function) {
  case MathFunction::Sin:
    return sin(x);
  case MathFunction::Cos:
    return cos(x);
  case MathFunction::Tan:
    return tan(x);
  case MathFunction::Asin:
    return asin(x);
  case MathFunction::Acos:
    return acos(x);
  case MathFunction::Atan:
    return atan(x);
  case MathFunction::Sinh:
    return sinh(x);
  case MathFunction::Cosh:
    return cosh(x);
  case MathFunction::Tanh:
    return tanh(x);
  case MathFunction::Asinh:
    return asinh(x);
  case MathFunction::Acosh:
    return acosh(x);
  case MathFunction::Atanh:
    return atanh(x);
  case MathFunction::Sqrt:
    return sqrt(x);
  case MathFunction::Cbrt:
    return cbrt(x);
  case MathFunction::Exp:
    return exp(x);
  case MathFunction::Exp2:
    return exp2(x);
  case MathFunction::Exp10:
    return exp10(x);
  case MathFunction::Expm1:
    return expm1(x);
  case MathFunction::Log:
    return log(x);
  case MathFunction::Log2:
    return log2(x);
  case MathFunction::Log10:
    return log10(x);
  case MathFunction::Log1p:
    return log1p(x);
  case MathFunction::Erf:
    return erf(x);
  case MathFunction::Erfc:
    return erfc(x);
  case MathFunction::Gamma:
    return gamma(x);
  case MathFunction::Lgamma:
    return lgamma(x);
  case MathFunction::Trunc:
    return trunc(x);
  case MathFunction::Round:
    return round(x);
  case MathFunction::Abs:
    return abs(x);
  case MathFunction::Atan2:
    return atan2(x, inputs[1]);
  case MathFunction::Pow:
    return pow(x, inputs[1]);
  case MathFunction::Hypot:
    return hypot(x, inputs[1]);
  case MathFunction::Fmin:
    return fmin(x, inputs[1]);
  case MathFunction::Fmax:
    return fmax(x, inputs[1]);
  case MathFunction::Fmod:
    return fmod(x, inputs[1]);
  case MathFunction::Remainder:
    return remainder(x, inputs[1]);
  case MathFunction::Nextafter:
    return nextafter(x, inputs[1]);
  case MathFunction::Copysign:
    return copysign(x, inputs[1]);
  case MathFunction::Rsqrt:
    return 1 / sqrt(x);
  case MathFunction::Floor:
    return floor(x);
  case MathFunction::Ceil:
    return build<math::CeilOp, Real>({x});
  case MathFunction::Rint:
    return rint(x);
  case MathFunction::Fma:
    return fma(x, inputs[1], inputs[2]);
  case MathFunction::Ldexp:
  case MathFunction::Frexp:
    break;
  }
  llvm_unreachable("the function does not map floats to a float");
}

static Real expand(MathOp op, ArrayRef<Real> inputs, MathTarget target) {
  MathFunction function = op.getFunction();
  if (target.approximations && inputs.front().isF32()) {
    if (bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
      if (std::optional<Real> result = expandCoarsely(function, inputs))
        return *result;
    if (std::optional<Real> result = expandAccurately(function, inputs.front()))
      return *result;
  }
  return expandPortably(function, inputs);
}

static Values expandMath(Emitter &b, MathOp op, MathTarget target) {
  Real x(b, op.getOperand(0));
  if (op.getFunction() == MathFunction::Ldexp)
    return {ldexp(x, Int(b, op.getOperand(1))).getValue()};
  if (op.getFunction() == MathFunction::Frexp) {
    auto [significand, exponent] = frexp(x);
    return {significand.getValue(), exponent.getValue()};
  }
  SmallVector<Real, 3> inputs;
  for (Value input : op.getInputs())
    inputs.emplace_back(b, input);
  return {expand(op, inputs, target).getValue()};
}

LogicalResult expandAllMath(Operation *root, MathTarget target) {
  widenNarrowFloats(root);
  return expandOps(root, [&](Emitter &b, Operation *op) {
    auto call = dyn_cast<MathOp>(op);
    return call ? expandMath(b, call, target) : Replacement();
  });
}

} // namespace sarek
