// Keeps a loop that may never end from being dropped as dead code.

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_KEEPLOOPSPASS
#include "sarek/Transforms/Passes.h.inc"

/// Marks the fences that this pass has added.
static constexpr StringLiteral kAdded = "added";

namespace {
struct KeepLoopsPass : impl::KeepLoopsPassBase<KeepLoopsPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    SmallVector<scf::WhileOp> loops = collectOps<scf::WhileOp>(kernel);
    llvm::erase_if(loops, [](scf::WhileOp loop) {
      // Checks and barriers do not count, as they may go later.
      return countsBits(loop) ||
             containsOp<StoreOp, AtomicOp, FenceOp, PrintfOp>(loop);
    });
    if (loops.empty())
      return;
    for (scf::WhileOp loop : loops) {
      Emitter b(&loop.getAfterBody()->front());
      FenceOp::create(b, Scope::Block)->setAttr(kAdded, b.getUnitAttr());
    }
    // Only then is it known which results have a use.
    OpPassManager passes(KernelOp::getOperationName());
    passes.addPass(createCanonicalizerPass());
    if (failed(runPipeline(passes, kernel)))
      return signalPassFailure();
    for (FenceOp fence : collectOps<FenceOp>(kernel))
      if (fence->removeAttr(kAdded) &&
          !(isa<scf::WhileOp>(fence->getParentOp()) &&
            fence->getParentOp()->use_empty()))
        fence.erase();
  }
};
} // namespace

} // namespace sarek
