// Small helpers that several optimizations use.

#ifndef SAREK_LIB_OPTIMIZE_SUPPORT_H
#define SAREK_LIB_OPTIMIZE_SUPPORT_H

#include "Loops.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Launch.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Dialect/Tiles.h"
#include "sarek/Optimize/Passes.h"
#include "sarek/Optimize/Recompute.h"

namespace sarek {

/// The widest access of a GPU, in bytes.
constexpr int64_t kWideBytes = 16;

/// Runs upstream's CSE. The passes that leave equal ops call it, so that a
/// kernel that they have not changed does not pay for it.
void mergeEqualOps(KernelOp kernel);

/// Folds what a rewrite has left to fold, and erases what it has left unused.
void cleanUp(KernelOp kernel);

/// These change what is dispatched, and keep a record of what the user
/// launches.
void setDispatchedBlock(KernelOp kernel, std::array<int32_t, 3> block);
void setDispatchedGrid(KernelOp kernel, std::array<int32_t, 3> grid);

/// The ops of the kernel's body, but for its arrays and its final return.
SmallVector<Operation *> listWork(KernelOp kernel);

/// Moves `ops` to the emitter's position.
void moveOps(Emitter &b, ArrayRef<Operation *> ops);

/// The conditions that all hold if `condition` does.
Values listConjuncts(Value condition);

/// Leaves one op for each id, at the start, so that indices can share it.
void gatherIds(KernelOp kernel);

/// Whether a row of threads fills whole, aligned cache lines of an argument
/// that the kernel never reads.
bool fillsLines(StoreOp store, IndexAnalysis &indices);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_SUPPORT_H
