// Moves kernels into a `gpu.module`, with the ops that the gpu dialect has.

#include "sarek/Conversion/Passes.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Expansions.h"
#include "llvm/ADT/TypeSwitch.h"

namespace sarek {
#define GEN_PASS_DEF_CONVERTSAREKTOGPUPASS
#include "sarek/Conversion/Passes.h.inc"

template <typename GpuOp>
static Value getId(Emitter &b, Axis axis) {
  return b.resize(GpuOp::create(b, static_cast<gpu::Dimension>(axis)),
                  b.getI32Type(), /*isSigned=*/true);
}

/// Devices shuffle 32 bits at a time.
static Value lowerShuffle(Emitter &b, ShuffleOp op, int32_t warpSize) {
  Value lane = b.bitAnd(op.getLane(), b.i32(warpSize - 1));
  // Both dialects give the modes the same names.
  gpu::ShuffleMode mode =
      *gpu::symbolizeShuffleMode(stringifyEnum(op.getMode()));
  return shuffleByWords(b, op.getValue(), [&](Value word) {
    auto moved = gpu::ShuffleOp::create(b, word, lane, b.i32(warpSize), mode);
    Value result = moved.getShuffleResult();
    if (op.getMode() == ShuffleMode::Up || op.getMode() == ShuffleMode::Down)
      result = b.select(moved.getValid(), result, word);
    return result;
  });
}

static Value lowerValue(Emitter &b, Operation *op, KernelOp kernel) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](ThreadIdOp id) {
        return getId<gpu::ThreadIdOp>(b, id.getAxis());
      })
      .Case(
          [&](BlockIdOp id) { return getId<gpu::BlockIdOp>(b, id.getAxis()); })
      .Case([&](BlockDimOp id) {
        return getId<gpu::BlockDimOp>(b, id.getAxis());
      })
      .Case(
          [&](GridDimOp id) { return getId<gpu::GridDimOp>(b, id.getAxis()); })
      .Case([&](GlobalIdOp id) {
        Axis axis = id.getAxis();
        Value size =
            kernel.getBlock()
                ? b.i32((*kernel.getBlock())[static_cast<size_t>(axis)])
                : getId<gpu::BlockDimOp>(b, axis);
        // A launch has fewer than 2^31 threads on an axis.
        auto fits =
            arith::IntegerOverflowFlags::nsw | arith::IntegerOverflowFlags::nuw;
        Value first = arith::MulIOp::create(b, getId<gpu::BlockIdOp>(b, axis),
                                            size, fits);
        return arith::AddIOp::create(b, first, getId<gpu::ThreadIdOp>(b, axis),
                                     fits);
      })
      .Case([&](ShuffleOp shuffle) {
        return lowerShuffle(b, shuffle, kernel.getWarpSize().value_or(1));
      })
      .Default([](Operation *) { return Value(); });
}

static void convertKernel(KernelOp kernel, gpu::GPUModuleOp module) {
  kernel.getRegion().walk([&](Operation *op) {
    Emitter b(op);
    if (isa<BarrierOp>(op))
      gpu::BarrierOp::create(b);
    else if (Value result = lowerValue(b, op, kernel))
      op->getResult(0).replaceAllUsesWith(result);
    else if (!isa<ReturnOp>(op))
      return;
    op->erase();
  });
  Emitter b(kernel);
  b.setInsertionPointToEnd(kernel.getBody());
  gpu::ReturnOp::create(b);
  b.setInsertionPointToEnd(module.getBody());
  auto function = gpu::GPUFuncOp::create(b, getGpuEntry(kernel.getName()),
                                         kernel.getFunctionType());
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), b.getUnitAttr());
  function.setKnownBlockSizeAttr(kernel.getBlockAttr());
  function.setArgAttrsAttr(kernel.getArgAttrsAttr());
  function.getBody().takeBody(kernel.getRegion());
  kernel.erase();
}

namespace {
struct ConvertSarekToGpuPass
    : impl::ConvertSarekToGpuPassBase<ConvertSarekToGpuPass> {
  void runOnOperation() override {
    SmallVector<KernelOp> kernels(getOperation().getOps<KernelOp>());
    if (kernels.empty())
      return;
    for (KernelOp kernel : kernels)
      if (failed(verifyCoreForm(kernel)))
        return signalPassFailure();
    SymbolTable symbols(getOperation());
    Emitter b(kernels.front());
    auto module = gpu::GPUModuleOp::create(b, "sarek_kernels");
    symbols.insert(module);
    getOperation()->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                            b.getUnitAttr());
    for (KernelOp kernel : kernels)
      convertKernel(kernel, module);
  }
};
} // namespace

} // namespace sarek
