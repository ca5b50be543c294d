// Weighs the bytes that a fusion saves against the work and registers it adds.

#ifndef SAREK_LIB_FUSION_COST_H
#define SAREK_LIB_FUSION_COST_H

#include "Stage.h"

namespace sarek::fusion {

constexpr int64_t kMaxOps = 5000;

Footprint measure(Block &body);

/// Checks that one kernel can hold both parts. Their registers add up only if
/// they are `nested`, and not if one runs after the other.
Verdict checkSize(const Footprint &first, const Footprint &second, bool nested);

/// Refuses a merged body that needs so many more registers than either part
/// that fewer threads would run at once.
Verdict checkRegisters(int64_t merged, int64_t largerPart);

/// What it takes to compute one element of a temporary.
struct ElementCost {
  /// The arithmetic, counted in additions.
  double work = 0;
  /// The size of an element of each array that it loads from.
  llvm::SmallMapVector<Value, int64_t, 4> bytes;
};

ElementCost getElementCost(Block &formula, const Shape &shape);

/// Checks that computing `temp` in each of `readers` is better than storing it.
/// `writerGoes` says that the writer stores nothing else, and so is not
/// launched. With `onlyIfFree`, no work may be repeated at all.
Verdict checkRecomputation(Value temp, const ElementCost &cost,
                           const Stage &writer, bool writerGoes,
                           ArrayRef<Stage *> readers, bool onlyIfFree);

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_COST_H
