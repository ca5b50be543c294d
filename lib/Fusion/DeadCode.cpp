// Erases the unused ops of a stage, and the unused results of its branches.

#include "Stage.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek::fusion {

scf::IfOp rebuildBranch(scf::IfOp branch, ArrayRef<int> positions) {
  Emitter b(branch);
  auto other =
      scf::IfOp::create(b, TypeRange(branch.thenYield().getOperandTypes()),
                        branch.getCondition());
  other.getThenRegion().takeBody(branch.getThenRegion());
  other.getElseRegion().takeBody(branch.getElseRegion());
  for (auto [result, position] : llvm::zip(branch.getResults(), positions))
    if (position >= 0)
      result.replaceAllUsesWith(other.getResult(position));
  branch.erase();
  return other;
}

static scf::IfOp dropUnusedResults(scf::IfOp branch) {
  BitVector unused;
  SmallVector<int> positions;
  int kept = 0;
  for (Value result : branch.getResults()) {
    unused.push_back(result.use_empty());
    positions.push_back(result.use_empty() ? -1 : kept++);
  }
  if (unused.none())
    return branch;
  branch.thenYield()->eraseOperands(unused);
  branch.elseYield()->eraseOperands(unused);
  return rebuildBranch(branch, positions);
}

static bool hasEffect(Operation *op) {
  if (isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::ConditionOp, LocalOp,
          SharedOp, memref::AllocaOp, memref::LoadOp, LoadMemberOp>(op))
    return false;
  return !isMemoryEffectFree(op);
}

void eraseDeadCode(Block &block) {
  for (Operation *op = block.back().getPrevNode(); op;) {
    Operation *previous = op->getPrevNode();
    if (op->use_empty() && !containsOp(op, hasEffect)) {
      op->erase();
    } else {
      if (auto branch = dyn_cast<scf::IfOp>(op))
        op = dropUnusedResults(branch);
      for (Region &region : op->getRegions())
        if (!region.empty())
          eraseDeadCode(region.front());
    }
    op = previous;
  }
}

} // namespace sarek::fusion
