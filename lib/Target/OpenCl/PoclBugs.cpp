// Finds the shapes of code that PoCL gets wrong.

#include "PoclBugs.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/Layout.h"

namespace sarek::opencl {

static void ensureBarrierBefore(Operation *op) {
  if (isa_and_present<BarrierOp>(op->getPrevNode()))
    return;
  Emitter b(op);
  BarrierOp::create(b);
}

void isolateChoicesOfBarriers(KernelOp kernel) {
  SmallVector<Operation *> choices;
  kernel.getBody()->walk([&](Operation *op) {
    if (op->getNumRegions() != 0 && containsOp<BarrierOp>(op))
      choices.push_back(op);
  });
  for (Operation *op : choices) {
    if (isa<scf::IfOp>(op))
      ensureBarrierBefore(op->getNextNode());
    else
      ensureBarrierBefore(op->getRegion(0).front().getTerminator());
    if (!isa<scf::WhileOp>(op))
      ensureBarrierBefore(op);
  }
}

namespace {

/// The accesses to a buffer, and to those that may overlap it.
struct Traffic {
  void add(Operation *access, const std::optional<Place> &place) {
    if (count++ == 0)
      first = place;
    isWritten |= !isa<LoadOp>(access);
    isScattered |= !place || !first || place->buffer != first->buffer ||
                   place->base != first->base;
  }

  /// Two accesses are joined into one, across a third that they depend on.
  bool mayBeReordered() const { return count > 2 && isWritten && isScattered; }

  unsigned count = 0;
  std::optional<Place> first;
  bool isWritten = false, isScattered = false;
};

} // namespace

/// What leads up to it may be computed in too few bits.
static bool narrows(Operation *op) {
  return isa<arith::TruncIOp>(op) &&
         llvm::is_contained({8U, 16U}, getBitWidth(op->getResult(0).getType()));
}

DenseSet<Operation *> findOpsToKeepScalar(KernelOp kernel) {
  DenseSet<Operation *> hazards;
  DenseMap<Value, Traffic> traffic;
  Sums sums;
  kernel.walk([&](Operation *op) {
    if (isa<BarrierOp>(op))
      traffic.clear();
    if (narrows(op))
      hazards.insert(op);
    if (!isa<LoadOp, StoreOp>(op))
      return;
    Value buffer = getBuffer(op);
    std::optional<Place> place = findPlace(op, sums);
    traffic.try_emplace(buffer);
    for (auto &[other, seen] : traffic)
      if (other == buffer || mayAlias(other, buffer))
        seen.add(op, place);
    if (Traffic &own = traffic[buffer]; own.mayBeReordered()) {
      hazards.insert(op);
      own = {};
    }
  });
  return hazards;
}

DenseSet<Value> findValuesToKeepPerThread(KernelOp kernel) {
  DenseSet<Value> kept;
  if (!containsOp<BarrierOp>(kernel))
    return kept;
  Uniformity uniformity(kernel);
  auto isUniform = [&](Value x) { return uniformity.get(x).isUniform(); };
  kernel.getBody()->walk([&](Operation *op) {
    if (op->getNumRegions() == 0 || uniformity.getChoice(op).isUniform())
      return;
    // Whatever a loop computes may be rewritten in terms of its trips.
    auto branch = dyn_cast<scf::IfOp>(op);
    for (OpResult result : op->getResults())
      if (unsigned i = result.getResultNumber();
          !branch || (isUniform(branch.thenYield().getOperand(i)) &&
                      isUniform(branch.elseYield().getOperand(i))))
        kept.insert(result);
    op->walk([&](StoreOp store) {
      if (store.getBuffer().getDefiningOp<LocalOp>() &&
          (!branch || isUniform(store.getValue())))
        kept.insert(store.getBuffer());
    });
  });
  return kept;
}

} // namespace sarek::opencl
