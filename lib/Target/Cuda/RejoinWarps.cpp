// Joins the parts of a warp again after loops with atomics.

#include "mlir/Pass/Pass.h"
#include "sarek/Analysis/NvidiaBugs.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {
#define GEN_PASS_DEF_REJOINWARPSPASS
#include "Passes.h.inc"

namespace {
struct RejoinWarpsPass : impl::RejoinWarpsPassBase<RejoinWarpsPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    for (Operation *op : findOpsThatSplitWarps(getOperation())) {
      Emitter b(op->getNextNode());
      WarpBarrierOp::create(b);
    }
  }
};
} // namespace

} // namespace sarek
