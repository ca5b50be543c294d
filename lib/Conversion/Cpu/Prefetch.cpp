// Prefetches for loops in which each thread strides through a buffer. A gang
// reads a few lines on each trip and then jumps, which the hardware's own
// prefetcher does not follow.

#include "Vectorizer.h"

namespace sarek {

static constexpr int64_t kTripsAhead = 4;

/// A step of fewer elements stays within what the hardware prefetches.
static constexpr int64_t kMinFarStep = 1024;

/// What each trip adds to `counter`, an argument of the loop's second region.
static Value getStep(BlockArgument counter, scf::WhileOp loop) {
  auto carried = dyn_cast<BlockArgument>(
      loop.getConditionOp().getArgs()[counter.getArgNumber()]);
  if (!carried || carried.getOwner() != loop.getBeforeBody())
    return {};
  auto next = loop.getYieldOp()
                  .getOperand(carried.getArgNumber())
                  .getDefiningOp<arith::AddIOp>();
  if (!next || next.getLhs() != counter ||
      !loop.isDefinedOutsideOfLoop(next.getRhs()))
    return {};
  return getConstant(next.getRhs()).value_or(kMinFarStep) >= kMinFarStep
             ? next.getRhs()
             : Value();
}

/// The first lane's `value` some trips from now; null if that is not known, or
/// not far from the present one.
Value Vectorizer::getValueAhead(Value value, scf::WhileOp loop, int part) {
  if (auto counter = dyn_cast<BlockArgument>(value)) {
    Value step = counter.getOwner() == loop.getAfterBody()
                     ? getStep(counter, loop)
                     : Value();
    return step ? b.add(get(value)[part], b.mul(get(step)[part], kTripsAhead))
                : Value();
  }
  Operation *op = value.getDefiningOp();
  if (!isa<WidenOp, arith::AddIOp>(op) || !loop->isAncestor(op))
    return {};
  for (OpOperand &operand : op->getOpOperands()) {
    Value ahead = getValueAhead(operand.get(), loop, part);
    if (ahead && isa<WidenOp>(op))
      return b.widen(ahead);
    if (ahead)
      return b.add(ahead,
                   get(op->getOperand(1 - operand.getOperandNumber()))[part]);
  }
  return {};
}

void Vectorizer::prefetch(LoadOp op, int part) {
  auto loop = dyn_cast<scf::WhileOp>(op->getParentOp());
  if (!loop || !isa<BlockArgument>(op.getBuffer()))
    return;
  if (Value ahead = getValueAhead(op.getIndex(), loop, part))
    memref::PrefetchOp::create(b, op.getBuffer(),
                               b.resize(ahead, b.getIndexType(), true),
                               /*isWrite=*/false, /*localityHint=*/3,
                               /*isDataCache=*/true);
}

} // namespace sarek
