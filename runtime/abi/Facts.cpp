// Finds the facts of a launch, and compares them with a signature's.

#include "sarek-abi/Facts.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sarek::abi {

static constexpr int64_t kMaxSmall = std::numeric_limits<int32_t>::max();

std::string spellExtents(std::span<const int64_t> extents) {
  auto spell = [](int64_t extent) {
    return extent == kDynamic ? "?" : std::to_string(extent);
  };
  return concat('[', join(extents, spell), ']');
}

/// The array as the kernel gets it. Where the parameter is dense, the stride of
/// an axis of size 1 is not the caller's to choose.
static StridedView getView(const Parameter &parameter, const Operand &array) {
  return {parameter.shape.size(), array.shape,
          parameter.strides ? array.strides : nullptr, parameter.type->size};
}

/// The first other array that overlaps this one, where either is written.
static std::optional<size_t> findAlias(const Signature &signature, size_t own,
                                       RelativeRange range,
                                       std::span<const Operand> operands) {
  bool written = signature.parameters[own].written;
  for (size_t other = 0; other < operands.size(); ++other) {
    const Parameter &parameter = signature.parameters[other];
    if (other == own || !parameter.isBuffer || !(written || parameter.written))
      continue;
    RelativeRange theirs = getView(parameter, operands[other]).getRange();
    if (range.at(operands[own].address)
            .overlaps(theirs.at(operands[other].address)))
      return other;
  }
  return std::nullopt;
}

static SlotFact observeExtent(int64_t value) {
  return {.value = value, .small = value >= 0 && value <= kMaxSmall};
}

SlotFact observe(const Signature &signature, const Slot &slot,
                 std::span<const Operand> operands) {
  if (slot.kind > SlotKind::Stride)
    return {};
  const Parameter &parameter = signature.parameters[slot.parameter];
  const Operand &operand = operands[slot.parameter];
  if (slot.kind == SlotKind::Size)
    return observeExtent(operand.shape[slot.detail]);
  if (slot.kind == SlotKind::Stride)
    return observeExtent(getView(parameter, operand).getStride(slot.detail));
  if (slot.kind == SlotKind::Scalar) {
    int64_t bits = 0;
    std::memcpy(&bits, static_cast<const char *>(operand.value) + slot.detail,
                slot.bytes);
    return {.value = bits};
  }
  RelativeRange range = getView(parameter, operand).getRange();
  return {.noAlias = !findAlias(signature, slot.parameter, range, operands),
          .alignment = 1 << std::countr_zero(operand.address | kMaxAlignment),
          .small = range.begin >= -kMaxSmall && range.end <= kMaxSmall};
}

static bool allows(const std::optional<std::array<int32_t, 3>> &fixed,
                   std::span<const int64_t, 3> sizes) {
  return !fixed || std::ranges::equal(*fixed, sizes);
}

/// A scalar's value may have been recorded with its sign extended.
static SlotFact getAssumed(const Signature &signature, size_t index) {
  SlotFact fact = signature.facts[index];
  const Slot &slot = signature.slots[index];
  if (fact.value && slot.kind == SlotKind::Scalar && slot.bytes < 8)
    *fact.value &= (int64_t{1} << 8 * slot.bytes) - 1;
  return fact;
}

static std::optional<size_t> findBrokenSlot(const Signature &signature,
                                            std::span<const Operand> operands) {
  for (size_t i = 0; i < signature.facts.size(); ++i)
    if (signature.facts[i] != SlotFact() &&
        !implies(observe(signature, signature.slots[i], operands),
                 getAssumed(signature, i)))
      return i;
  return std::nullopt;
}

bool holds(const Signature &signature, std::span<const int64_t, 3> grid,
           std::span<const int64_t, 3> block,
           std::span<const Operand> operands) {
  return allows(signature.block, block) && allows(signature.grid, grid) &&
         !findBrokenSlot(signature, operands);
}

static Breach describeBreach(const Signature &signature, size_t index,
                             std::span<const Operand> operands) {
  const Slot &slot = signature.slots[index];
  if (slot.kind > SlotKind::Stride)
    return {-1, concat("facts that hold for slot ", index), "none"};
  SlotFact assumed = getAssumed(signature, index);
  SlotFact observed = observe(signature, slot, operands);
  int32_t position = slot.parameter;
  if (slot.kind != SlotKind::Data) {
    std::string what =
        slot.kind == SlotKind::Scalar
            ? "the value"
            : concat("on axis ", slot.detail, " the ",
                     slot.kind == SlotKind::Size ? "size" : "stride");
    return {position,
            assumed.value ? concat(what, ' ', *assumed.value)
                          : concat(what, " to be from 0 to ", kMaxSmall),
            concat(observed.value.value_or(0))};
  }
  if (assumed.alignment > observed.alignment)
    return {position,
            concat("an array aligned to ", assumed.alignment, " bytes"),
            concat("one aligned to ", observed.alignment)};
  RelativeRange range =
      getView(signature.parameters[position], operands[position]).getRange();
  if (auto other = findAlias(signature, position, range, operands);
      other && assumed.noAlias)
    return {position, "an array that overlaps no other",
            concat("one that overlaps argument ", *other)};
  return {position, "an array of less than 2 GiB",
          concat("one that spans ", range.size(), " bytes")};
}

std::optional<Breach> findBreach(const Signature &signature,
                                 std::span<const int64_t, 3> grid,
                                 std::span<const int64_t, 3> block,
                                 std::span<const Operand> operands) {
  auto spell = [](const auto &sizes) { return concat('(', join(sizes), ')'); };
  if (signature.block && !allows(signature.block, block))
    return Breach{-1, "the block " + spell(*signature.block), spell(block)};
  if (signature.grid && !allows(signature.grid, grid))
    return Breach{-1, "the grid " + spell(*signature.grid), spell(grid)};
  if (std::optional<size_t> index = findBrokenSlot(signature, operands))
    return describeBreach(signature, *index, operands);
  return std::nullopt;
}

} // namespace sarek::abi
