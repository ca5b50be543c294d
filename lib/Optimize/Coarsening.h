// The steps of coarsening, which lets one thread do the work of several. Those
// are its *copies*, and the block that the device really runs is *dispatched*.

#ifndef SAREK_LIB_OPTIMIZE_COARSENING_H
#define SAREK_LIB_OPTIMIZE_COARSENING_H

#include "Support.h"
#include "sarek/Analysis/Uniformity.h"

namespace sarek {

/// The ids in which the threads that `plan` joins differ.
inline Ids getJoinedIds(const Plan &plan) {
  return (plan.threads[0] * plan.neighbours[0] > 1 ? kThreadX : 0) |
         (plan.threads[1] * plan.neighbours[1] > 1 ? kThreadY : 0) |
         (plan.getMergedBlocks(0) > 1 ? kBlockX : 0) |
         (plan.getMergedBlocks(1) > 1 ? kBlockY : 0);
}

/// How many of those threads disagree on something that depends on `ids`.
inline int32_t countCopies(const Plan &plan, Ids ids) {
  return (ids & kThreadX ? plan.threads[0] * plan.neighbours[0] : 1) *
         (ids & kThreadY ? plan.threads[1] * plan.neighbours[1] : 1) *
         (ids & kBlockX ? plan.blocks[0] : 1) *
         (ids & kBlockY ? plan.blocks[1] : 1);
}

/// The ids on which every shared array depends under `plan`. Blocks that stand
/// side by side run on different threads, so they cannot share an array.
inline Ids getIdsOfArrays(const Plan &plan) {
  return (plan.neighbours[0] > 1 ? kBlockX : 0) |
         (plan.neighbours[1] > 1 ? kBlockY : 0);
}

/// Says why `plan` does not fit the kernel; empty if it does.
std::string findMisfit(KernelOp kernel, const Plan &plan,
                       const Uniformity &uniformity, int64_t sharedLimit);

/// The bytes of shared memory that a dispatched block needs.
int64_t getSharedBytes(KernelOp kernel, const Plan &plan,
                       const Uniformity &uniformity);

/// How many copies of a shared array have their elements interleaved, so that
/// one wide access serves them all.
int32_t getInterleaving(SharedOp array, const Plan &plan,
                        const Uniformity &uniformity);

/// Makes the blocks from `ends` on, on each axis where that is not null, do
/// nothing but reach the barriers.
void guardLastBlocks(KernelOp kernel, std::array<Value, 2> ends,
                     const Plan &plan);

/// Rewrites the body, so that each thread does the work of those that `plan`
/// joins. The kernel's block and grid are the dispatched ones by now.
void joinThreads(KernelOp kernel, const Plan &plan,
                 const Uniformity &uniformity, bool isSimd);

/// Whether threads seldom agree on a condition, since it comes from memory.
bool dependsOnData(Value condition);

/// Whether joined threads often take different sides.
bool partsThreads(scf::IfOp branch);

} // namespace sarek

#endif // SAREK_LIB_OPTIMIZE_COARSENING_H
