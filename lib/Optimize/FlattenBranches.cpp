// Turns short branches around loads into selects.

#include "Coarsening.h"
#include "Steps.h"
#include "Support.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/Expansions.h"
#include "sarek/Dialect/OpQueries.h"
#include "sarek/Dialect/Predication.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_FLATTENBRANCHESPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most loads and float ops that a branch may hold.
static constexpr int64_t kMaxWork = 10;

bool isAlwaysInside(LoadOp load, Ranges &ranges) {
  int64_t last = countElements(load.getBuffer()).value_or(0) - 1;
  llvm::ConstantRange range = ranges.get(load.getIndex());
  if (last < 0 || getAccessUnit(load) != 1 || range.getMinSignedBits() > 32)
    return false;
  // The polynomial knows that digits add up to their number.
  IndexAnalysis indices(ranges, IndexAnalysis::Linear);
  return (range.getUnsignedMax().ule(last) ||
          ranges.get(indices.getLowWord(load.getIndex()))
              .getUnsignedMax()
              .ule(last)) &&
         holdsWithoutGuards(load.getIndex(), ranges);
}

LoadOp findLoneLoad(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && !isLikelyBranch(op) && branch.getNumResults() == 1 &&
                 branch.thenBlock()->getOperations().size() == 2 &&
                 branch.elseBlock()->getOperations().size() == 1 &&
                 branch.thenYield().getOperand(0).getDefiningOp() ==
                     &branch.thenBlock()->front()
             ? dyn_cast<LoadOp>(branch.thenBlock()->front())
             : nullptr;
}

static bool isShort(scf::IfOp branch, const DenseSet<Value> &invariant) {
  int64_t work = 0, loads = 0;
  for (Operation &op : branch.thenBlock()->without_terminator()) {
    auto load = dyn_cast<LoadOp>(op);
    if (load ? !invariant.contains(load.getBuffer())
             : !isHarmless(&op) || getCostClass(&op) > CostClass::Simple)
      return false;
    loads += load ? 1 : 0;
    work += load || getIntegerWidth(op.getResult(0)) == 0;
  }
  return loads > 0 && work > 1 && work <= kMaxWork;
}

bool flattenBranches(KernelOp kernel) {
  if (!isSpecialized(kernel))
    return false;
  DenseSet<Value> invariant = findInvariantBuffers(kernel);
  SmallVector<scf::IfOp> branches = collectOps<scf::IfOp>(kernel);
  llvm::erase_if(branches, [&](scf::IfOp branch) {
    return branch.getNumResults() == 0 || isLikelyBranch(branch) ||
           !branch.elseBlock()->without_terminator().empty() ||
           !isShort(branch, invariant) || comesFromData(branch.getCondition());
  });
  if (branches.empty())
    return false;
  Uniformity uniformity(kernel);
  llvm::erase_if(branches, [&](scf::IfOp branch) {
    return uniformity.getIds(branch.getCondition()) == 0;
  });
  // Outside its guard, an index may be negative.
  for (scf::IfOp branch : branches)
    rewriteValues(branch, [](Emitter &b, Operation *op) {
      return isa<WidenOp>(op) ? dropPromise(b, op, /*extendsSign=*/true)
                              : Value();
    });
  Ranges ranges(kernel);
  DenseSet<Operation *> safe;
  for (scf::IfOp branch : branches)
    for (LoadOp load : branch.thenBlock()->getOps<LoadOp>())
      if (isAlwaysInside(load, ranges))
        safe.insert(load);

  for (scf::IfOp branch : branches) {
    Emitter b(branch);
    SmallVector<LoadOp> loads(branch.thenBlock()->getOps<LoadOp>());
    Values taken = inlineBlock(b, *branch.thenBlock()), results;
    for (auto [mine, other] :
         llvm::zip(taken, branch.elseYield().getOperands()))
      results.push_back(b.select(branch.getCondition(), mine, other));
    for (LoadOp load : loads) {
      if (safe.contains(load))
        continue;
      b.setInsertionPointAfter(load);
      guardOps(b, {load}, branch.getCondition());
    }
    replaceOp(branch, results);
  }
  return !branches.empty();
}

namespace {
struct FlattenBranchesPass
    : impl::FlattenBranchesPassBase<FlattenBranchesPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    if (!flattenBranches(getOperation()))
      markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace sarek
