// f32 functions on a device's approximate instructions.

#include "Coefficients.h"
#include "Functions.h"

namespace sarek::formula {

static Real flushed(Approximation function, Real x) {
  return approximate(function, x, /*flush=*/true);
}

/// 2^(x * factor). The instruction is within 2.5 ULP, and rounding its operand
/// adds a quarter.
static Real exponential(Real x, const Series &constant) {
  std::span<const double> factor = x.pick(constant);
  int bias = x.getFormat().bias;
  // Only n is limited, to the normal exponents. The remainder takes the rest,
  // and so carries NaNs, overflow and underflow into the result. An infinity
  // survives since both parts of the factor are positive.
  Real limited = fmin(fmax(x, (1 - bias) / factor[0]), bias / factor[0]);
  Nearest n = nearestInteger(limited, factor[0], bias);
  Real r = fma(x, factor[1], fma(x, factor[0], -n.number));
  return flushed(Approximation::Exp2, r) * powerOfTwo(n.lowBits);
}

std::optional<Real> expandAccurately(MathFunction function, Real x) {
  switch (function) {
  case MathFunction::Exp:
    return exponential(x, kLog2E);
  case MathFunction::Exp10:
    return exponential(x, kLog2Ten);
  case MathFunction::Exp2:
    return approximate(Approximation::Exp2, x, /*flush=*/false);
  case MathFunction::Rsqrt:
    return approximate(Approximation::Rsqrt, x, /*flush=*/false);
  default:
    return std::nullopt;
  }
}

std::optional<Real> expandCoarsely(MathFunction function,
                                   ArrayRef<Real> inputs) {
  using enum Approximation;
  Real x = inputs.front();
  switch (function) {
  case MathFunction::Exp:
    return flushed(Exp2, x * x.pick(kLog2E)[0]);
  case MathFunction::Exp2:
    return flushed(Exp2, x);
  case MathFunction::Exp10:
    return flushed(Exp2, x * x.pick(kLog2Ten)[0]);
  case MathFunction::Log:
    return flushed(Log2, x) * x.pick(kLn2)[0];
  case MathFunction::Log2:
    return flushed(Log2, x);
  case MathFunction::Log10:
    return flushed(Log2, x) * x.pick(kLog10Two)[0];
  case MathFunction::Pow:
    return completePow(x, inputs[1],
                       flushed(Exp2, flushed(Log2, abs(x)) * inputs[1]));
  case MathFunction::Sqrt:
    return flushed(Sqrt, x);
  case MathFunction::Rsqrt:
    return flushed(Rsqrt, x);
  case MathFunction::Sin:
    return flushed(Sin, x);
  case MathFunction::Cos:
    return flushed(Cos, x);
  case MathFunction::Tan:
    return flushed(Sin, x) * flushed(Rcp, flushed(Cos, x));
  default:
    return std::nullopt;
  }
}

} // namespace sarek::formula
