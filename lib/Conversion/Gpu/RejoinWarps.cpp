// Joins the parts of a warp again after loops with atomics.

#include "sarek/Conversion/RejoinWarps.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"

namespace sarek {

/// The innermost loop around `atomic`, or the op itself if it becomes a loop.
static Operation *findLoop(AtomicOp atomic) {
  if (isFloatMinOrMax(atomic))
    return atomic;
  return atomic->getParentOfType<LoopLikeOpInterface>();
}

void rejoinWarps(KernelOp kernel) {
  if (!containsOp<AtomicOp>(kernel))
    return;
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
  for (Operation *op : found) {
    Emitter b(op->getNextNode());
    WarpBarrierOp::create(b);
  }
}

} // namespace sarek
