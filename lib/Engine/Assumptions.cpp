// Observes launches, and compares and weakens assumptions.

#include "Assumptions.h"
#include "sarek-abi/Text.h"
#include "llvm/Support/MathExtras.h"

namespace sarek::engine {

/// A GPU's widest access needs this alignment, and every allocator gives it.
/// Assuming more from the start would cost a compile whenever an array happened
/// to be aligned differently.
static constexpr int32_t kUsualAlignment = 16;
static constexpr int32_t kCacheLine = 64;

static Assumptions::Triple narrow(const int64_t (&sizes)[3]) {
  return {int32_t(sizes[0]), int32_t(sizes[1]), int32_t(sizes[2])};
}

Assumptions Assumptions::observe(const abi::Signature &signature, Roles roles,
                                 const SarekLaunchSize &size,
                                 std::span<const abi::Operand> operands,
                                 bool isCpu) {
  Assumptions seen;
  seen.block = narrow(size.block);
  if (size.grid[0] != 0 && size.grid[1] != 0 && size.grid[2] != 0)
    seen.grid = narrow(size.grid);
  seen.facts.resize(roles.size());
  int32_t widest = isCpu ? kCacheLine : kUsualAlignment;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] == SlotRole::Ignored)
      continue;
    abi::SlotFact &fact = seen.facts[i];
    fact = abi::observe(signature, signature.slots[i], operands);
    fact.alignment =
        fact.alignment < kUsualAlignment ? 0 : std::min(fact.alignment, widest);
  }
  return seen;
}

Assumptions Assumptions::getLayout(Roles roles) const {
  Assumptions layout{block, std::nullopt, facts, proved};
  for (auto [fact, role] : llvm::zip(layout.facts, roles)) {
    fact.alignment = std::min(fact.alignment, kUsualAlignment);
    if (role != SlotRole::Sizing &&
        (role != SlotRole::Stride || fact.value != 1))
      fact.value.reset();
  }
  return layout;
}

Assumptions Assumptions::getGeneral(Roles roles) const {
  Assumptions general{block, std::nullopt, facts};
  for (auto [fact, role] : llvm::zip(general.facts, roles))
    if (role != SlotRole::Sizing)
      fact = {};
  return general;
}

bool Assumptions::hasShapeOf(const Assumptions &other, Roles roles) const {
  if (grid != other.grid)
    return false;
  for (size_t i = 0; i < roles.size(); ++i)
    if ((roles[i] == SlotRole::Size || roles[i] == SlotRole::Stride) &&
        facts[i].value != other.facts[i].value)
      return false;
  return true;
}

bool Assumptions::holdFor(const Assumptions &observed) const {
  if ((block && block != observed.block) || (grid && grid != observed.grid) ||
      proved.test(observed.proved))
    return false;
  for (size_t i = 0; i < facts.size(); ++i)
    if (!abi::implies(observed.facts[i], facts[i]))
      return false;
  return true;
}

void Assumptions::weaken(const Assumptions &observed) {
  if (grid != observed.grid)
    grid.reset();
  proved &= observed.proved;
  for (auto [own, other] : llvm::zip(facts, observed.facts)) {
    if (own.value != other.value)
      own.value.reset();
    own.noAlias &= other.noAlias;
    own.small &= other.small;
    own.alignment = std::min(own.alignment, other.alignment);
  }
}

int64_t Assumptions::countBlocks() const {
  return grid ? static_cast<int64_t>(std::min<uint64_t>(
                    llvm::SaturatingMultiply<uint64_t>(
                        uint64_t((*grid)[0]) * (*grid)[1], (*grid)[2]),
                    std::numeric_limits<int64_t>::max()))
              : 0;
}

static std::string spell(const std::optional<Assumptions::Triple> &sizes) {
  return sizes ? abi::concat('(', abi::join(*sizes), ')') : "any";
}

std::string Assumptions::spellProved() const {
  std::string text(proved.size(), '0');
  for (unsigned claim : proved.set_bits())
    text[claim] = '1';
  return text;
}

void Assumptions::readProved(llvm::StringRef text) {
  for (char digit : text)
    proved.push_back(digit == '1');
}

std::string Assumptions::str() const {
  std::string text = spell(block) + spell(grid) + spellProved();
  for (const abi::SlotFact &fact : facts)
    text += abi::concat(';', fact.value ? abi::concat('=', *fact.value) : "",
                        fact.noAlias ? "n" : "", fact.small ? "s" : "", '@',
                        fact.alignment);
  return text;
}

std::string Assumptions::describe(const abi::Signature &signature) const {
  std::vector<std::string> parts{block ? "block " + spell(block) : "any block"};
  if (grid)
    parts.push_back("grid " + spell(grid));
  auto listArrays = [&](std::string_view property, auto has) {
    std::vector<uint32_t> arrays;
    for (auto [slot, fact] : llvm::zip(signature.slots, facts))
      if (slot.kind == abi::SlotKind::Data && has(fact))
        arrays.push_back(slot.parameter);
    if (!arrays.empty())
      parts.push_back(abi::concat(property, " #",
                                  abi::join(arrays, std::identity(), " #")));
  };
  listArrays("no overlap in", [](auto &fact) { return fact.noAlias; });
  listArrays("aligned", [](auto &fact) { return fact.alignment != 0; });
  listArrays("32-bit offsets in", [](auto &fact) { return fact.small; });
  for (auto [slot, fact] : llvm::zip(signature.slots, facts)) {
    if (!fact.value)
      continue;
    bool isScalar = slot.kind == abi::SlotKind::Scalar;
    const char *member =
        slot.kind == abi::SlotKind::Size ? ".shape" : ".strides";
    parts.push_back(abi::concat(
        '#', slot.parameter,
        isScalar ? (slot.detail ? abi::concat('+', slot.detail) : "")
                 : abi::concat(member, '[', slot.detail, ']'),
        " = ",
        llvm::SignExtend64(*fact.value, isScalar ? 8 * slot.bytes : 64)));
  }
  return abi::join(parts);
}

} // namespace sarek::engine
