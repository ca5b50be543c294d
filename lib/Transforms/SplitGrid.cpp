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
  kernel.walk([&](Operation *op) {
    auto id = dyn_cast<IdOpInterface>(op);
    if (!id || id.findAxis() != axis || id.getWhole() != ThreadGroup::Grid)
      return;
    if (id.isSize())
      return replaceOp(op, getSlot(size, SlotKind::GridSize));
    Emitter b(op);
    b.setInsertionPointAfter(op);
    Value first = getSlot(base, SlotKind::GridBase);
    if (id.getUnit() == ThreadGroup::Thread)
      first = b.mul(first, b.id<BlockDimOp>(axis));
    auto shifted = arith::AddIOp::create(b, op->getResult(0), first);
    op->getResult(0).replaceAllUsesExcept(shifted, shifted);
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
