// Weighs the bytes that a fusion saves against the work and registers it adds.

#ifndef SAREK_LIB_FUSION_COST_H
#define SAREK_LIB_FUSION_COST_H

#include "Stage.h"

namespace sarek::fusion {

constexpr int64_t kMaxOps = 5000;

Footprint measure(Block &body);

/// Whether one kernel can hold both parts. Parts that run one after the other
/// need not add their registers, unless `nested`.
Verdict checkSize(const Footprint &first, const Footprint &second, bool nested);

/// Whether a merged body needs so many more registers than either part that
/// fewer threads would run at once.
Verdict checkRegisters(int64_t merged, int64_t largerPart);

/// What it takes to compute one element of a temporary.
struct ElementCost {
  /// In additions.
  double work = 0;
  /// Of each array that it loads from.
  llvm::SmallMapVector<Value, int64_t, 4> bytes;
};

ElementCost getElementCost(Block &formula, const Shape &shape);

/// Whether computing `temp` in each of `readers` is better than storing it.
/// With `onlyIfFree`, no work may be repeated at all.
Verdict checkRecomputation(Value temp, const ElementCost &cost,
                           const Stage &writer, bool writerGoes,
                           ArrayRef<Stage *> readers, bool onlyIfFree);

} // namespace sarek::fusion

#endif // SAREK_LIB_FUSION_COST_H
