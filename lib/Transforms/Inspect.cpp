// Passes that only look at a kernel.

#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_VERIFYCOREFORMPASS
#define GEN_PASS_DEF_PRINTUNIFORMITYPASS
#include "sarek/Transforms/Passes.h.inc"

namespace {

struct VerifyCoreFormPass : impl::VerifyCoreFormPassBase<VerifyCoreFormPass> {
  void runOnOperation() override {
    if (failed(verifyCoreForm(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

struct PrintUniformityPass
    : impl::PrintUniformityPassBase<PrintUniformityPass> {
  void runOnOperation() override {
    if (failed(requireFlatForm(getOperation())))
      return signalPassFailure();
    Uniformity uniformity(getOperation());
    getOperation().walk([&](StoreOp store) {
      std::string text;
      llvm::raw_string_ostream(text) << uniformity.get(store.getValue());
      emitRemark(store.getLoc(), text);
    });
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace sarek
