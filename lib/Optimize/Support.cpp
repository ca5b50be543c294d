// Small helpers that several optimizations use.

#include "Support.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace sarek {

FailureOr<Plan> getPlan(KernelOp kernel) {
  auto text = kernel->getAttrOfType<StringAttr>(kPlanAttribute);
  llvm::Expected<Plan> plan = text ? Plan::parse(text) : Plan();
  if (!plan)
    return emitError(kernel.getLoc(), toString(plan.takeError()));
  return *plan;
}

bool isLoop(Operation *op) { return isa<scf::ForOp, scf::WhileOp>(op); }

bool containsLoop(Region &region) {
  return llvm::any_of(region.getOps(),
                      [](Operation &op) { return containsOp(&op, isLoop); });
}

void mergeEqualOps(KernelOp kernel) {
  IRRewriter rewriter(kernel);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
}

} // namespace sarek
