// Lets the runtime run a grid in parts, unseen by the kernel.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_SPLITGRIDPASS
#include "sarek/Transforms/Passes.h.inc"

static void splitAxis(KernelOp kernel, Axis axis) {
  Value size, base;
  auto getSlot = [&](Value &slot, SlotKind kind) {
    if (!slot)
      slot = addSlot(kernel, IntegerType::get(kernel.getContext(), 32), kind,
                     static_cast<unsigned>(axis));
    return slot;
  };
  auto shift = [&](Operation *id, bool inThreads) {
    Emitter b(id);
    b.setInsertionPointAfter(id);
    Value first = getSlot(base, SlotKind::GridBase);
    if (inThreads)
      first = b.mul(first, b.id<BlockDimOp>(axis));
    auto shifted = arith::AddIOp::create(b, id->getResult(0), first);
    id->getResult(0).replaceAllUsesExcept(shifted, shifted);
  };
  kernel.walk([&](Operation *op) {
    auto id = dyn_cast<IdOpInterface>(op);
    if (!id || id.findAxis() != axis || id.getWhole() != ThreadGroup::Grid)
      return;
    if (!id.isSize())
      return shift(op, id.getUnit() == ThreadGroup::Thread);
    replaceOp(op, getSlot(size, SlotKind::GridSize));
  });
}

namespace {
struct SplitGridPass : impl::SplitGridPassBase<SplitGridPass> {
  using SplitGridPassBase::SplitGridPassBase;

  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    for (unsigned axis = firstAxis; axis < 3; ++axis)
      splitAxis(getOperation(), static_cast<Axis>(axis));
  }
};
} // namespace

} // namespace sarek
