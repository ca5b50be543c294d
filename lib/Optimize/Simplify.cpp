// Removes the divisions and clamps that the index analysis sees through.

#include "Simplify.h"

#include <numeric>

namespace sarek {

bool isClamp(Operation *op) {
  return isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
      op);
}

Value emitSum(Emitter &b, const Polynomial &sum, Type type,
              IndexAnalysis &indices) {
  unsigned width = type.getIntOrFloatBitWidth();
  auto constant = [&](int64_t value) {
    return b.constant(type, APInt(64, value, /*isSigned=*/true).trunc(width));
  };
  Value total = constant(0);
  for (auto [value, factor] : indices.getSummands(sum)) {
    bool widens = width == 64 && getIntegerWidth(value) == 32 &&
                  indices.ranges.get(value).isAllNonNegative();
    Value term = widens ? b.widen(value) : b.resize(value, type, true);
    total = b.add(b.mul(term, constant(factor)), total);
  }
  return b.add(total, constant(sum.getOffset()));
}

/// Takes `(g * q + r) / (g * d)` as `q / d`, where `r` is below `g`.
static Value divideInPart(Emitter &b, const Division &division,
                          IndexAnalysis &indices) {
  Type type = division.dividend.getType();
  Polynomial dividend = indices.get(division.dividend);
  auto isBelow = [&](const Polynomial &sum, int64_t limit) {
    return indices.ranges.get(sum).getUnsignedMax().ult(limit);
  };
  if (division.part == Division::Multiple || !isBelow(dividend, INT32_MAX))
    return {};
  int64_t factor = 1;
  Polynomial quotient, rest;
  for (int64_t coefficient :
       llvm::make_second_range(dividend.getVariableTerms())) {
    int64_t common = std::gcd(coefficient % division.divisor, division.divisor);
    Polynomial high, low;
    for (const auto &[monomial, each] : dividend.getTerms()) {
      bool divides = monomial.empty() || each % common == 0;
      high.add(monomial, divides ? llvm::divideFloorSigned(each, common) : 0);
      low.add(monomial, divides ? llvm::mod(each, common) : each);
    }
    if (common > factor && !low.getConstant() && isBelow(low, common))
      std::tie(factor, quotient, rest) = std::tie(common, high, low);
  }
  if (factor == 1)
    return {};
  Value high = emitSum(b, quotient, type, indices);
  Value divisor = b.like(high, division.divisor / factor);
  if (division.part == Division::Quotient)
    return b.createOrFold<arith::DivUIOp>(high, divisor);
  Value part = b.mul(b.createOrFold<arith::RemUIOp>(high, divisor), factor);
  return b.add(part, emitSum(b, rest, type, indices));
}

Value simplifyInteger(Emitter &b, Operation *op, IndexAnalysis &indices) {
  if (op->getNumResults() != 1 || getIntegerWidth(op->getResult(0)) < 32)
    return {};
  Value result = op->getResult(0);
  std::optional<Division> division = indices.findDivision(op);
  if (division ? division->divisor == 0 : !isClamp(op))
    return {};
  Polynomial sum = indices.get(result);
  if (sum != Polynomial(Atom::of(Atom::Opaque, result)))
    return emitSum(b, sum, result.getType(), indices);
  return division ? divideInPart(b, *division, indices) : Value();
}

} // namespace sarek
