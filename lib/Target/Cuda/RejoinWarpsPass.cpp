// The pass that joins the parts of a warp again after loops with atomics.

#include "mlir/Pass/Pass.h"
#include "sarek/Conversion/RejoinWarps.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {
#define GEN_PASS_DEF_REJOINWARPSPASS
#include "Passes.h.inc"

namespace {
struct RejoinWarpsPass : impl::RejoinWarpsPassBase<RejoinWarpsPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    rejoinWarps(getOperation());
  }
};
} // namespace

} // namespace sarek
