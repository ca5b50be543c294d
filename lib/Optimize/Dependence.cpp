// On which of a thread's ids each value depends: a fixed point from none.

#include "Dependence.h"
#include "sarek/Analysis/Uniformity.h"

namespace sarek {

Ids getJoinedIds(const Plan &plan) {
  return (plan.threads[0] * plan.neighbours[0] > 1 ? kThreadX : 0) |
         (plan.threads[1] * plan.neighbours[1] > 1 ? kThreadY : 0) |
         (plan.getMergedBlocks(0) > 1 ? kBlockX : 0) |
         (plan.getMergedBlocks(1) > 1 ? kBlockY : 0);
}

int32_t countCopies(const Plan &plan, Ids ids) {
  return (ids & kThreadX ? plan.threads[0] * plan.neighbours[0] : 1) *
         (ids & kThreadY ? plan.threads[1] * plan.neighbours[1] : 1) *
         (ids & kBlockX ? plan.blocks[0] : 1) *
         (ids & kBlockY ? plan.blocks[1] : 1);
}

Dependence::Dependence(KernelOp kernel, Ids ofArrays) : ofArrays(ofArrays) {
  do {
    changed = false;
    for (Operation &op : *kernel.getBody())
      visit(&op, 0);
  } while (changed);
}

static Ids onAxis(Axis axis, Ids inX) {
  return axis == Axis::Z ? 0 : inX << static_cast<unsigned>(axis);
}

Ids Dependence::get(Operation *op) const {
  if (auto id = dyn_cast<ThreadIdOp>(op))
    return onAxis(id.getAxis(), kThreadX);
  if (auto id = dyn_cast<BlockIdOp>(op))
    return onAxis(id.getAxis(), kBlockX);
  if (auto id = dyn_cast<GlobalIdOp>(op))
    return onAxis(id.getAxis(), kThreadX | kBlockX);
  if (isa<SharedOp, LocalOp>(op))
    return get(op->getResult(0)) | (isa<SharedOp>(op) ? ofArrays : 0);
  if (isa<AtomicOp, NativeOp>(op))
    return kAllIds;
  Ids ids = 0;
  for (Value value : op->getNumRegions() != 0
                         ? Uniformity::getDeciders(op)
                         : SmallVector<Value, 3>(op->getOperands()))
    ids |= get(value);
  if (isa<AssumeUniformOp>(op))
    return ids & kBlockIds;
  return isa<LaneIdOp, WarpIdOp>(op) || synchronizesWarp(op) ? ids | kThreadIds
                                                             : ids;
}

Ids Dependence::getControl(Operation *op) const {
  Ids ids = 0;
  while (!isa<KernelOp>(op = op->getParentOp()))
    ids |= get(op);
  return ids;
}

void Dependence::raise(Value value, Ids ids) {
  if ((ids & ~get(value)) == 0)
    return;
  values[value] |= ids;
  changed = true;
}

void Dependence::flow(ValueRange from, ValueRange to, Ids more) {
  for (auto [source, target] : llvm::zip(from, to))
    raise(target, get(source) | more);
}

void Dependence::visit(Operation *op, Ids control) {
  auto counted = dyn_cast<scf::ForOp>(op);
  auto open = dyn_cast<scf::WhileOp>(op);
  if (counted) {
    raise(counted.getInductionVar(),
          get(counted.getLowerBound()) | get(counted.getStep()));
    flow(counted.getInitArgs(), counted.getRegionIterArgs(), 0);
    flow(counted.getYieldedValues(), counted.getRegionIterArgs(), 0);
  } else if (open) {
    flow(open.getInits(), open.getBeforeArguments(), 0);
    flow(open.getYieldOp().getOperands(), open.getBeforeArguments(), 0);
    flow(open.getConditionOp().getArgs(), open.getAfterArguments(), 0);
  }
  Ids own = get(op);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      visit(&inner, control | own);

  if (counted) {
    flow(counted.getRegionIterArgs(), op->getResults(), own);
  } else if (open) {
    flow(open.getConditionOp().getArgs(), op->getResults(), own);
  } else if (isa<scf::IfOp>(op) && op->getNumResults() != 0) {
    for (Region &side : op->getRegions())
      flow(side.front().back().getOperands(), op->getResults(), own);
  } else {
    for (Value result : op->getResults())
      raise(result, own);
  }
  if (isa<StoreOp, AtomicOp>(op)) {
    Value buffer = getBuffer(op);
    if (Operation *array = buffer.getDefiningOp())
      raise(buffer,
            (own | control) & (isa<LocalOp>(array) ? kAllIds : kBlockIds));
  }
}

} // namespace sarek
