// Small helpers that several optimizations use.

#include "Simplify.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace sarek {

FailureOr<Plan> getPlan(KernelOp kernel) {
  auto text = kernel->getAttrOfType<StringAttr>(kPlanAttribute);
  llvm::Expected<Plan> plan = text ? Plan::parse(text) : Plan();
  if (!plan)
    return emitError(kernel.getLoc(), toString(plan.takeError()));
  if (isTiled(kernel))
    return Plan{.stages = plan->stages, .band = plan->band};
  return *plan;
}

void mergeEqualOps(KernelOp kernel) {
  IRRewriter rewriter(kernel);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
}

void cleanUp(KernelOp kernel) {
  Ranges ranges(kernel);
  foldRanges(*kernel.getBody(), ranges, Unrolling::None);
  (void)applyPatternsGreedily(kernel, {});
  mergeEqualOps(kernel);
}

bool isSpecialized(KernelOp kernel) {
  return kernel->hasAttr(kGridAttribute) ||
         llvm::any_of(llvm::seq(kernel.getNumArguments()), [&](unsigned i) {
           return kernel.getArgAttr(i, kElementsAttribute);
         });
}

void setDispatchedBlock(KernelOp kernel, std::array<int32_t, 3> block) {
  if (!kernel->hasAttr(kUserBlockAttribute))
    kernel->setAttr(kUserBlockAttribute, kernel.getBlockAttr());
  kernel.setBlock(block);
}

void setDispatchedGrid(KernelOp kernel, std::array<int32_t, 3> grid) {
  Builder b(kernel);
  kernel->setAttr(kGridAttribute, b.getDenseI32ArrayAttr(grid));
  kernel->setAttr(kRegroupedAttribute, b.getUnitAttr());
}

SmallVector<Operation *> listWork(KernelOp kernel) {
  Block &body = *kernel.getBody();
  SmallVector<ArrayOpInterface> arrays = collectOps<ArrayOpInterface>(kernel);
  for (Operation *array : llvm::reverse(arrays))
    if (array != &body.front())
      array->moveBefore(&body.front());
  SmallVector<Operation *> ops;
  for (Operation &op : body)
    if (!isa<ArrayOpInterface, ReturnOp>(op))
      ops.push_back(&op);
  return ops;
}

void moveOps(Emitter &b, ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    op->moveBefore(b.getBlock(), b.getInsertionPoint());
}

Values listConjuncts(Value condition) {
  llvm::SmallSetVector<Value, 8> all;
  all.insert(condition);
  Values conjuncts;
  for (size_t i = 0; i < all.size(); ++i) {
    if (Operation *op = all[i].getDefiningOp();
        isa_and_nonnull<arith::AndIOp, LikelyOp>(op))
      all.insert_range(op->getOperands());
    else
      conjuncts.push_back(all[i]);
  }
  return conjuncts;
}

bool isHarmless(Operation *op) {
  return op->getNumRegions() == 0 && isMemoryEffectFree(op) && !mayTrap(op) &&
         !isa<AssumeUniformOp, ArrayOpInterface>(op) && !synchronizes(op);
}

void gatherIds(KernelOp kernel) {
  SmallVector<Operation *> ids;
  kernel.walk([&](Operation *op) {
    if (!matchId(op))
      return;
    auto same = llvm::find_if(ids, [&](Operation *other) {
      return other->getName() == op->getName() &&
             other->getAttrDictionary() == op->getAttrDictionary() &&
             other->getResultTypes() == op->getResultTypes();
    });
    if (same == ids.end())
      return ids.push_back(op);
    replaceOp(op, (*same)->getResults());
  });
  for (Operation *id : ids)
    if (id != &kernel.getBody()->front())
      id->moveBefore(&kernel.getBody()->front());
}

} // namespace sarek
