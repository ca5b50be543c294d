// Integers as sums, modulo 2^32.

#include "sarek/Analysis/Integers.h"
#include "sarek/Dialect/Emitter.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sarek {

static constexpr int kMaxDepth = 200;
/// A longer sum counts as one value.
static constexpr size_t kMaxTerms = 8;

unsigned Sums::intern(const Terms &terms) {
  auto [entry, isNew] = numbers.try_emplace(terms, bases.size());
  if (isNew)
    bases.push_back(terms);
  return entry->second;
}

/// `a + factor * b`.
std::optional<Sums::Sum> Sums::combine(Sum a, uint32_t factor, Sum b) {
  auto constant =
      static_cast<int32_t>(static_cast<uint32_t>(a.constant) +
                           factor * static_cast<uint32_t>(b.constant));
  if (b.base == 0)
    return Sum{a.base, constant};
  std::map<unsigned, uint32_t> merged(bases[a.base].begin(),
                                      bases[a.base].end());
  for (auto [atom, own] : bases[b.base])
    if ((merged[atom] += factor * own) == 0)
      merged.erase(atom);
  if (merged.size() > kMaxTerms)
    return std::nullopt;
  return Sum{intern(Terms(merged.begin(), merged.end())), constant};
}

std::optional<Sums::Sum> Sums::find(Value value) {
  if (std::optional<int64_t> constant = getConstant(value))
    return Sum{0, static_cast<int32_t>(*constant)};
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<WidenOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(
          op) &&
      op->getOperand(0).getType().getIntOrFloatBitWidth() >= 32)
    return get(op->getOperand(0));
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                       arith::ShLIOp>(op))
    return std::nullopt;
  Sum a = get(op->getOperand(0)), b = get(op->getOperand(1));
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return combine(a, isa<arith::AddIOp>(op) ? 1 : -1U, b);
  if (isa<arith::ShLIOp>(op)) {
    int64_t count = getConstant(op->getOperand(1)).value_or(-1);
    return count >= 0 && count < 32 ? combine({}, 1U << count, a)
                                    : std::nullopt;
  }
  if (a.base == 0)
    std::swap(a, b);
  return b.base == 0 ? combine({}, b.constant, a) : std::nullopt;
}

Sums::Sum Sums::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<Sum> sum = depth < kMaxDepth ? find(value) : std::nullopt;
  if (!sum) {
    sum = Sum{intern({{atoms.size(), 1}}), 0};
    atoms.push_back(value);
  }
  return known[value] = *sum;
}

SmallVector<Sums::Term> Sums::getTerms(unsigned base) const {
  SmallVector<Term> terms;
  for (auto [atom, factor] : bases[base])
    terms.push_back({atoms[atom], static_cast<int32_t>(factor)});
  return terms;
}

int64_t Sums::getDivisor(unsigned base) const {
  uint32_t bits = 1U << 30;
  for (uint32_t factor : llvm::make_second_range(bases[base]))
    bits |= factor;
  return bits & -bits;
}

} // namespace sarek
