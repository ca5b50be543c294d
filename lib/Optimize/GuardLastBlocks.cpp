// Keeps the blocks that coarsening adds past the end of a grid from doing harm.

#include "Coarsening.h"
#include "sarek/Dialect/Predication.h"

namespace sarek {
namespace {

class Guarder {
public:
  Guarder(KernelOp kernel, std::array<Value, 2> ends, const Plan &plan,
          DenseMap<Operation *, Ids> &guards)
      : b(kernel), ends(ends), uniformity(kernel, getIdsOfArrays(plan)),
        guards(guards),
        ragged((ends[0] ? kBlockX : 0) | (ends[1] ? kBlockY : 0)),
        isOneRun(!containsOp<BarrierOp, SharedOp>(kernel)) {}

  /// Neighbouring ops that need the same guard share it. What needs none stays
  /// outside, so that a tile or counter that the blocks share stays shared.
  void guard(Block &block) {
    llvm::SetVector<Operation *> run;
    Ids guarded = 0;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.hasTrait<OpTrait::IsTerminator>() || isa<ReturnOp>(op))
        break;
      if (containsOp<BarrierOp>(&op)) {
        wrap(run, guarded);
        for (Region &region : op.getRegions())
          if (!region.empty())
            guard(region.front());
        continue;
      }
      Ids needed = getNeeded(&op);
      if (auto found = guards.find(&op);
          found != guards.end() && (needed & ~found->second) == 0) {
        wrap(run, guarded);
        continue;
      }
      if (needed == 0 &&
          (isMemoryEffectFree(&op) || isa<SharedOp, LocalOp>(op))) {
        if (uses(&op, run))
          run.insert(&op);
        else if (!run.empty())
          op.moveBefore(run.front());
        continue;
      }
      if (isOneRun)
        needed = ragged;
      if (needed != guarded)
        wrap(run, guarded);
      guarded = needed;
      if (needed != 0)
        run.insert(&op);
    }
    wrap(run, guarded);
  }

private:
  /// The axes on which a block that does not exist could make `root` touch
  /// other memory, or loop longer, than a block that does.
  Ids getNeeded(Operation *root) const {
    Ids ids = 0;
    root->walk([&](Operation *op) {
      Value buffer = getBuffer(op);
      if (buffer && !isa<LoadOp>(op) && isa<BlockArgument>(buffer))
        ids |= kBlockIds;
      else if (buffer || op->getNumRegions() != 0 || mayTrap(op))
        ids |= uniformity.getIds(op);
    });
    return ids & ragged;
  }

  static bool uses(Operation *root, const llvm::SetVector<Operation *> &run) {
    return containsOp(root, [&](Operation *op) {
      return llvm::any_of(op->getOperands(), [&](Value operand) {
        return run.contains(operand.getDefiningOp());
      });
    });
  }

  void wrap(llvm::SetVector<Operation *> &run, Ids ids) {
    if (run.empty())
      return;
    b.setInsertionPointAfter(run.back());
    b.setLoc(run.front()->getLoc());
    Value exists = b.i1(true);
    for (auto [id, axis] :
         {std::pair(kBlockX, Axis::X), std::pair(kBlockY, Axis::Y)})
      if (ids & id)
        exists = b.bitAnd(b.compare(Predicate::ult, b.id<BlockIdOp>(axis),
                                    ends[static_cast<size_t>(axis)]),
                          exists);
    guardOps(b, run.getArrayRef(), exists);
    guards[&*std::prev(b.getInsertionPoint())] = ids;
    run.clear();
  }

  Emitter b;
  std::array<Value, 2> ends;
  Uniformity uniformity;
  DenseMap<Operation *, Ids> &guards;
  Ids ragged;
  /// With nothing shared, one guard around all the work costs least.
  bool isOneRun;
};

} // namespace

void guardLastBlocks(KernelOp kernel, std::array<Value, 2> ends,
                     const Plan &plan) {
  // What a guard skips is missing in those blocks, so its users need one too.
  DenseMap<Operation *, Ids> guards;
  size_t before = 0;
  do {
    before = guards.size();
    Guarder(kernel, ends, plan, guards).guard(*kernel.getBody());
  } while (guards.size() != before);
}

} // namespace sarek
