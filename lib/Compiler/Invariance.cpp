// Finds the values that the host can compute before a launch.

#include "Invariance.h"
#include "HostArithmetic.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sarek/Analysis/IntegerOps.h"
#include "sarek/Analysis/Trips.h"

namespace sarek {

bool Invariance::isComputable(Operation *op) const {
  if (isa<MathOp>(op))
    return !approximations || op->getOperand(0).getType().isF64();
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    auto isPlain = [](Block *body) {
      return llvm::all_of(body->without_terminator(), [](Operation &inner) {
        return isHostArithmetic(&inner);
      });
    };
    return countsBits(loop) && isPlain(loop.getBeforeBody()) &&
           isPlain(loop.getAfterBody());
  }
  return isa<scf::IfOp>(op) || isHostArithmetic(op);
}

Values Invariance::getSources(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return {};
  if (isa<scf::IfOp>(op)) {
    auto [condition, first, second] = *matchChoice(value);
    if (first.getDefiningOp<UndefOp>())
      return {second};
    if (second.getDefiningOp<UndefOp>())
      return {first};
    return {condition, first, second};
  }
  Values sources(op->getOperands());
  visitUsedValuesDefinedAbove(
      op->getRegions(), [&](OpOperand *use) { sources.push_back(use->get()); });
  return sources;
}

void Invariance::visit(Value value) {
  if (!value.getType().isIntOrFloat())
    return;
  Level level = Level::Launch;
  if (!findLaunchInput(value)) {
    if (!value.getDefiningOp() || !isComputable(value.getDefiningOp()))
      return;
    level = Level::Constant;
    for (Value source : getSources(value))
      level = std::max(level, get(source));
  }
  if (level == Level::Varying)
    return;
  levels[value] = level;
  values.push_back(value);
}

Invariance::Invariance(KernelOp kernel, bool approximations)
    : approximations(approximations) {
  for (Value argument : kernel.getArguments())
    visit(argument);
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      visit(result);
  });
}

} // namespace sarek
