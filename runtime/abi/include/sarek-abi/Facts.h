// What the arguments of a launch show, and whether that is what some code
// assumes. The compiler's variants and the runtime's check both rest on this.

#ifndef SAREK_ABI_FACTS_H
#define SAREK_ABI_FACTS_H

#include "sarek-abi/Signature.h"
#include "sarek-abi/StridedView.h"
#include "sarek-runtime/Checks.h"

#include <span>

namespace sarek::abi {

/// An argument that has passed the checks of a launch, as the device sees it.
using Operand = SarekOperand;

/// Whether an array that is not empty has the strides that a type demands,
/// some of which may be dynamic. Those of axes of size 1 do not count.
inline bool hasStrides(const StridedView &view, const int64_t *wanted) {
  for (size_t axis = 0; axis < view.rank; ++axis)
    if (wanted[axis] != kDynamic && view.shape[axis] != 1 &&
        wanted[axis] != view.getStride(axis))
      return false;
  return true;
}

/// Spells sizes or strides for a message, as in "[4, ?]".
std::string spellExtents(std::span<const int64_t> extents);

/// The widest alignment that `observe` reports, in bytes.
constexpr int32_t kMaxAlignment = 256;

/// Everything that is true of a slot at this launch. A Data slot has no value,
/// and slots that no argument fills have no facts.
SlotFact observe(const Signature &signature, const Slot &slot,
                 std::span<const Operand> operands);

/// Whether code that assumes `assumed` is right where `observed` is true.
inline bool implies(const SlotFact &observed, const SlotFact &assumed) {
  return (!assumed.value || assumed.value == observed.value) &&
         (!assumed.noAlias || observed.noAlias) &&
         assumed.alignment <= observed.alignment &&
         (!assumed.small || observed.small);
}

/// Whether the block, the grid and the facts of the code all hold for a launch.
bool holds(const Signature &signature, std::span<const int64_t, 3> grid,
           std::span<const int64_t, 3> block,
           std::span<const Operand> operands);

/// An assumption that a launch breaks, for a message.
struct Breach {
  /// This is the argument at fault, or -1 for the block or the grid.
  int32_t parameter;
  std::string expected;
  std::string found;
};

/// The breach of a launch that does not prove the premise of its code.
inline Breach describeUnproved() {
  return {-1, "sizes and values under which its indices are proved", "others"};
}

/// Says why `holds` is false, if it is.
std::optional<Breach> findBreach(const Signature &signature,
                                 std::span<const int64_t, 3> grid,
                                 std::span<const int64_t, 3> block,
                                 std::span<const Operand> operands);

} // namespace sarek::abi

#endif // SAREK_ABI_FACTS_H
