// Small helpers that several optimizations use.

#ifndef SAREK_LIB_OPTIMIZE_SUPPORT_H
#define SAREK_LIB_OPTIMIZE_SUPPORT_H

#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Optimize/Passes.h"

namespace sarek {

/// The widest access of a GPU, in bytes.
constexpr int64_t kWideBytes = 16;

bool isLoop(Operation *op);
bool containsLoop(Region &region);

/// Runs upstream's CSE. The passes that leave equal ops call it, so that a
/// kernel that they have not changed does not pay for it.
void mergeEqualOps(KernelOp kernel);

/// Whether a row of threads fills whole, aligned cache lines of an argument
/// that the kernel never reads.
bool fillsLines(StoreOp store, IndexAnalysis &indices);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_SUPPORT_H
