// The rewrites that plans ask for, as the ranking of plans tries them.

#ifndef SAREK_LIB_OPTIMIZE_STEPS_H
#define SAREK_LIB_OPTIMIZE_STEPS_H

#include "Support.h"

namespace sarek {

// Each returns whether it has changed the kernel. The passes of the same names
// describe them.

/// `width` is the number of threads that the hardware runs together.
bool regroupGrid(KernelOp kernel, std::array<int32_t, 2> size, int64_t width);
bool foldBlockIntoRows(KernelOp kernel, int64_t width);
bool flattenBranches(KernelOp kernel);
bool alignCounters(KernelOp kernel);
bool stageRows(KernelOp kernel, bool isSimd);
bool jamLoops(KernelOp kernel, int64_t trips);
bool tileLoops(KernelOp kernel, int64_t trips, int64_t sharedLimit,
               bool isSimd);
bool gatherAtomics(KernelOp kernel, int64_t blocks, int64_t sharedLimit,
                   bool isSimd);

bool canSerializeBlocks(KernelOp kernel);

/// Turns the local arrays of up to `most` elements into values, if all their
/// indices are constant.
void promoteArrays(KernelOp kernel, int64_t most);

/// Whether the load stays inside its buffer, whichever thread makes it.
bool isAlwaysInside(LoadOp load, Ranges &ranges);
/// If `op` is a branch that does nothing but load its result, that load.
LoadOp findLoneLoad(Operation *op);

/// The elements of the arrays whose atomics `gatherAtomics` would gather.
int64_t countGatherable(KernelOp kernel, int64_t sharedLimit);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_STEPS_H
