// Takes the guards of sarek-define-arithmetic off minima and maxima.

#include "Support.h"

namespace sarek {
#define GEN_PASS_DEF_DROPNANGUARDSPASS
#include "sarek/Optimize/Passes.h.inc"

/// Matches `isnan(x) ? other : x`.
static arith::SelectOp getGuard(Value value) {
  auto select = value.getDefiningOp<arith::SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  return test && test.getPredicate() == arith::CmpFPredicate::UNO &&
                 test.getLhs() == select.getFalseValue() &&
                 test.getRhs() == select.getFalseValue()
             ? select
             : nullptr;
}

static void dropGuards(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    arith::SelectOp guard = getGuard(operand.get());
    if (!guard)
      continue;
    Value other = op->getOperand(1 - operand.getOperandNumber());
    arith::SelectOp twin = getGuard(other);
    if (guard.getTrueValue() != other &&
        !(twin && twin.getFalseValue() == guard.getTrueValue() &&
          twin.getTrueValue() == guard.getFalseValue()))
      continue;
    operand.set(guard.getFalseValue());
    for (Operation *part :
         {guard.getOperation(), guard.getCondition().getDefiningOp()})
      if (part->use_empty())
        part->erase();
  }
}

namespace {
struct DropNaNGuardsPass : impl::DropNaNGuardsPassBase<DropNaNGuardsPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op))
        dropGuards(op);
    });
  }
};
} // namespace

} // namespace sarek
