// Removes the divisions and clamps that the index analysis sees through.

#include "Simplify.h"

#include <numeric>

namespace sarek {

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

/// Splits `sum` into `factor * high + low`, with as much as it can in `high`.
static std::array<Polynomial, 2> split(const Polynomial &sum, int64_t factor) {
  Polynomial high, low;
  for (const auto &[monomial, each] : sum.getTerms()) {
    bool divides = monomial.empty() || each % factor == 0;
    high.add(monomial, divides ? llvm::divideFloorSigned(each, factor) : 0);
    low.add(monomial, divides ? llvm::mod(each, factor) : each);
  }
  return {high, low};
}

/// Divides only those terms of the dividend that the division mixes.
static Value divideInPart(Emitter &b, const Division &division,
                          IndexAnalysis &indices) {
  Polynomial dividend = indices.get(division.dividend);
  auto isBelow = [&](const Polynomial &sum, int64_t limit) {
    return indices.ranges.get(sum).getUnsignedMax().ult(limit);
  };
  auto emit = [&](const Polynomial &sum) {
    return emitSum(b, sum, division.dividend.getType(), indices);
  };
  auto divide = [&](const Polynomial &sum, int64_t divisor) {
    Value value = emit(sum);
    return division.part == Division::Quotient
               ? b.createOrFold<arith::DivUIOp>(value, b.like(value, divisor))
               : b.createOrFold<arith::RemUIOp>(value, b.like(value, divisor));
  };
  if (division.part == Division::Multiple || division.divisor > INT32_MAX ||
      !isBelow(dividend, INT32_MAX))
    return {};
  // `(d * q + r) / d` is `q + r / d`.
  if (auto [high, low] = split(dividend, division.divisor);
      !high.getConstant() && isBelow(low, INT32_MAX)) {
    Value part = divide(low, division.divisor);
    return division.part == Division::Quotient ? b.add(part, emit(high)) : part;
  }
  // `(g * q + r) / (g * d)` is `q / d`, if `r` is below `g`.
  int64_t factor = 1;
  for (const auto &[monomial, coefficient] : dividend.getVariableTerms()) {
    int64_t common = std::gcd(coefficient % division.divisor, division.divisor);
    Polynomial low = split(dividend, common)[1];
    if (common > factor && !low.getConstant() && isBelow(low, common))
      factor = common;
  }
  if (factor == 1)
    return {};
  auto [high, low] = split(dividend, factor);
  Value part = divide(high, division.divisor / factor);
  return division.part == Division::Quotient
             ? part
             : b.add(b.mul(part, factor), emit(low));
}

/// A load from a table at a known index is a constant.
static Value readTable(Emitter &b, LoadOp load, Ranges &ranges) {
  auto table = load.getBuffer().getDefiningOp<TableOp>();
  if (!table || table.getValues().getElementType() != load.getType())
    return {};
  int64_t index = ranges.getSingle(load.getIndex()).value_or(-1);
  if (index < 0 || index >= table.getValues().getNumElements() ||
      !isa<IntegerType>(load.getType()))
    return {};
  return b.constant(load.getType(),
                    table.getValues().getValues<APInt>()[index]);
}

Value simplifyInteger(Emitter &b, Operation *op, IndexAnalysis &indices) {
  if (auto load = dyn_cast<LoadOp>(op))
    return readTable(b, load, indices.ranges);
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
