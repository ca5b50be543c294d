// Finds the facts of a launch, and compares them with a signature's.

#include "sarek-abi/Facts.h"
#include "sarek-abi/Text.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sarek::abi {

static constexpr int64_t kMaxSmall = std::numeric_limits<int32_t>::max();

/// As the runtime fills the slot: where the parameter is dense, the stride of
/// an axis of size 1 is not the caller's to choose.
static int64_t getStride(const Parameter &parameter, const Operand &array,
                         size_t axis) {
  if (parameter.strides && array.strides)
    return array.strides[axis];
  uint64_t stride = 1;
  for (size_t inner = axis + 1; inner < parameter.shape.size(); ++inner)
    stride *= static_cast<uint64_t>(array.shape[inner]);
  return static_cast<int64_t>(stride);
}

namespace {
/// From an array's lowest byte to just past its highest, counted from its
/// address.
struct Reach {
  int64_t begin = 0, end = 0;
};
} // namespace

/// Nothing overflows, as the array has been found to lie in its buffer.
static Reach getReach(const Parameter &parameter, const Operand &array) {
  size_t rank = parameter.shape.size();
  if (!parameter.isBuffer ||
      std::find(array.shape, array.shape + rank, 0) != array.shape + rank)
    return {};
  int64_t bytes = parameter.type->size;
  Reach reach{0, bytes};
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t span =
        (array.shape[axis] - 1) * getStride(parameter, array, axis) * bytes;
    (span < 0 ? reach.begin : reach.end) += span;
  }
  return reach;
}

/// The first other array that overlaps this one, where either is written.
static std::optional<size_t> findAlias(const Signature &signature, size_t own,
                                       Reach reach,
                                       std::span<const Operand> operands) {
  if (reach.begin == reach.end)
    return std::nullopt;
  bool written = signature.parameters[own].written;
  for (size_t other = 0; other < operands.size(); ++other) {
    const Parameter &parameter = signature.parameters[other];
    if (other == own || !parameter.isBuffer || !(written || parameter.written))
      continue;
    Reach theirs = getReach(parameter, operands[other]);
    uint64_t here = operands[own].address, there = operands[other].address;
    if (theirs.begin != theirs.end && here + reach.begin < there + theirs.end &&
        there + theirs.begin < here + reach.end)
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
    return observeExtent(getStride(parameter, operand, slot.detail));
  if (slot.kind == SlotKind::Scalar) {
    int64_t bits = 0;
    std::memcpy(&bits, static_cast<const char *>(operand.value) + slot.detail,
                slot.bytes);
    return {.value = bits};
  }
  Reach reach = getReach(parameter, operand);
  return {.noAlias = !findAlias(signature, slot.parameter, reach, operands),
          .alignment = 1 << std::countr_zero(operand.address | kMaxAlignment),
          .small = reach.begin >= -kMaxSmall && reach.end <= kMaxSmall};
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
    return {{}, concat("facts that hold for slot ", index), "none"};
  SlotFact assumed = getAssumed(signature, index);
  SlotFact observed = observe(signature, slot, operands);
  uint32_t position = slot.parameter;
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
  Reach reach = getReach(signature.parameters[position], operands[position]);
  if (auto other = findAlias(signature, position, reach, operands);
      other && assumed.noAlias)
    return {position, "an array that overlaps no other",
            concat("one that overlaps argument ", *other)};
  return {position, "an array of less than 2 GiB",
          concat("one that spans ", reach.end - reach.begin, " bytes")};
}

std::optional<Breach> findBreach(const Signature &signature,
                                 std::span<const int64_t, 3> grid,
                                 std::span<const int64_t, 3> block,
                                 std::span<const Operand> operands) {
  auto spell = [](const auto &sizes) { return concat('(', join(sizes), ')'); };
  if (signature.block && !allows(signature.block, block))
    return Breach{{}, "the block " + spell(*signature.block), spell(block)};
  if (signature.grid && !allows(signature.grid, grid))
    return Breach{{}, "the grid " + spell(*signature.grid), spell(grid)};
  if (std::optional<size_t> index = findBrokenSlot(signature, operands))
    return describeBreach(signature, *index, operands);
  return std::nullopt;
}

} // namespace sarek::abi
