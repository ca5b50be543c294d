// Finds where NVIDIA's assembler wrongly takes a warp to be together.

#include "sarek/Analysis/NvidiaBugs.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

/// The innermost loop around `atomic`, or the op itself if it becomes a loop.
static Operation *findLoop(AtomicOp atomic) {
  AtomicKind kind = atomic.getKind();
  if (isa<FloatType>(getElementTypeOrSelf(atomic.getBuffer())) &&
      (kind == AtomicKind::Min || kind == AtomicKind::Max))
    return atomic;
  return atomic->getParentOfType<LoopLikeOpInterface>();
}

SmallVector<Operation *> findOpsThatSplitWarps(KernelOp kernel) {
  if (!containsOp<AtomicOp>(kernel))
    return {};
  Uniformity uniformity(kernel);
  // A promise about one block does not hold once blocks have been joined.
  bool mayAllDiverge = containsOp<AssumeUniformOp>(kernel);
  SetVector<Operation *> found;
  kernel.walk([&](AtomicOp atomic) {
    Operation *outermost = nullptr;
    for (Operation *op = findLoop(atomic); op && op != kernel;
         op = op->getParentOp())
      if (op == atomic || mayAllDiverge || uniformity.getChoice(op).withinWarp)
        outermost = op;
    // Threads that run ahead only to leave the kernel do no harm.
    Operation *next = outermost ? outermost->getNextNode() : nullptr;
    if (next && !isa<ReturnOp>(next))
      found.insert(outermost);
  });
  return found.takeVector();
}

} // namespace sarek
