// Counts ops, and reports those that are over the budget.

#include "sarek/Dialect/OpBudget.h"

namespace sarek {

/// The longest expansions in the math library have about this many ops.
static constexpr int64_t kOpsPerMathFunction = 200;
static constexpr int64_t kOptimizationBudget = kOpBudget / 4;

int64_t countOps(Operation *root) {
  int64_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

OpBudget::OpBudget(Operation *root) {
  root->walk([&](Operation *op) {
    ++ops;
    expandedOps += isa<MathOp>(op) ? kOpsPerMathFunction : 1;
  });
}

LogicalResult OpBudget::check(Location loc, int64_t count) {
  ops += count;
  if (ops > kOpBudget && !std::exchange(isReported, true))
    emitError(loc, "compiling this takes the code past the limit of ")
        << kOpBudget << " ops";
  return success(ops <= kOpBudget);
}

bool OpBudget::tryToCopy(Operation *op, int64_t copies) {
  int64_t total = expandedOps + copies * OpBudget(op).expandedOps;
  if (total > kOptimizationBudget)
    return false;
  expandedOps = total;
  return true;
}

LogicalResult
expandOps(Operation *root,
          function_ref<Replacement(Emitter &, Operation *)> expand) {
  OpBudget budget(root);
  LogicalResult result = success();
  rewriteOps(root, [&](Emitter &b, Operation *op) -> Replacement {
    if (failed(result))
      return std::nullopt;
    b.setListener(&budget);
    Replacement values = expand(b, op);
    result = budget.check(op->getLoc());
    return values;
  });
  return result;
}

} // namespace sarek
