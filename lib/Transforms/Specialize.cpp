// Uses the block and warp size of a device and launch.

#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Refusal.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "sarek/Transforms/Passes.h.inc"

static Value useBlock(Emitter &b, Operation *op, ArrayRef<int32_t> block) {
  auto size = [&](Axis axis) { return block[static_cast<size_t>(axis)]; };
  if (auto dim = dyn_cast<BlockDimOp>(op))
    return b.i32(size(dim.getAxis()));
  if (auto id = dyn_cast<ThreadIdOp>(op); id && size(id.getAxis()) == 1)
    return b.i32(0);
  if (auto id = dyn_cast<GlobalIdOp>(op); id && size(id.getAxis()) == 1)
    return b.id<BlockIdOp>(id.getAxis());
  return {};
}

namespace {
struct SpecializePass : impl::SpecializePassBase<SpecializePass> {
  using SpecializePassBase::SpecializePassBase;

  LogicalResult recordSizes(KernelOp kernel) {
    if (kernel.getWarpSize().value_or(warpSize) !=
        static_cast<uint32_t>(warpSize))
      return refuse(kernel.getLoc(), Refusal::Unsupported)
             << "kernel '" << kernel.getName() << "' demands a warp size of "
             << *kernel.getWarpSize() << ", but the device's is "
             << warpSize.getValue();
    kernel.setWarpSize(warpSize);
    if (block.empty())
      return success();
    SmallVector<int32_t> sizes(block.begin(), block.end());
    sizes.resize(std::max<size_t>(sizes.size(), 3), 1);
    if (kernel.getBlock() && *kernel.getBlock() != ArrayRef(sizes))
      return emitError(kernel.getLoc(), "kernel '")
             << kernel.getName() << "' fixes its block at ("
             << *kernel.getBlock() << "), not (" << ArrayRef(sizes) << ")";
    kernel.setBlock(sizes);
    return kernel.verify();
  }

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)) || failed(recordSizes(kernel)))
      return signalPassFailure();
    std::optional<ArrayRef<int32_t>> sizes = kernel.getBlock();
    rewriteValues(kernel, [&](Emitter &b, Operation *op) {
      if (isa<WarpSizeOp>(op))
        return b.i32(warpSize);
      return sizes ? useBlock(b, op, *sizes) : Value();
    });
  }
};
} // namespace

} // namespace sarek
