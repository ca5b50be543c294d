// Drops the barriers that order nothing.

#include "Support.h"

namespace sarek {
#define GEN_PASS_DEF_DROPBARRIERSPASS
#include "sarek/Optimize/Passes.h.inc"

namespace {

/// The memory that the code between two barriers may share with other threads.
struct Phase {
  /// Whether each buffer is written.
  llvm::SmallDenseMap<Value, bool> buffers;
  /// Whether it has an op of unknown effect, or goes on outside its region.
  bool isOpen = false;

  void add(Operation *root) {
    root->walk([&](Operation *op) {
      isOpen |= isa<FenceOp, NativeOp>(op);
      if (Value buffer = getBuffer(op);
          buffer && !buffer.getDefiningOp<LocalOp>())
        buffers[buffer] |= !isa<LoadOp>(op);
    });
  }

  void add(const Phase &other) {
    isOpen |= other.isOpen;
    for (auto [buffer, written] : other.buffers)
      buffers[buffer] |= written;
  }

  bool isEmpty() const { return !isOpen && buffers.empty(); }

  bool conflictsWith(const Phase &other) const {
    if (isEmpty() || other.isEmpty())
      return false;
    for (auto [mine, written] : buffers)
      for (auto [theirs, alsoWritten] : other.buffers)
        if ((written || alsoWritten) && mayAlias(mine, theirs))
          return true;
    return isOpen || other.isOpen;
  }
};

} // namespace

/// Barriers in nested regions may not run, so they end no phase here.
static void dropBarriers(Block &block, const Statistic &dropped) {
  bool isNested = !isa<KernelOp>(block.getParentOp());
  SmallVector<BarrierOp> barriers(block.getOps<BarrierOp>());
  if (barriers.empty())
    return;
  SmallVector<Phase> phases(1);
  for (Operation &op : block) {
    if (isa<BarrierOp>(op))
      phases.emplace_back();
    else
      phases.back().add(&op);
  }
  phases.front().isOpen |= isNested;
  phases.back().isOpen |= isNested;
  for (auto [i, barrier] : llvm::enumerate(barriers)) {
    if (phases[i].conflictsWith(phases[i + 1]))
      continue;
    explain(barrier) << "this barrier orders nothing, and is dropped";
    phases[i + 1].add(phases[i]);
    barrier.erase();
    ++dropped;
  }
}

namespace {
struct DropBarriersPass : impl::DropBarriersPassBase<DropBarriersPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    getOperation().walk(
        [&](Block *block) { dropBarriers(*block, droppedBarriers); });
  }
};
} // namespace

} // namespace sarek
