// Prefetches what the hardware's own prefetcher misses. That follows neither a
// gang that reads a few lines and then jumps, nor a block that reads in a burst
// and then computes between barriers.

#include "Vectorizer.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

static constexpr int64_t kTripsAhead = 4;
static constexpr int64_t kBlocksAhead = 2;

/// A step of fewer elements stays within what the hardware prefetches.
static constexpr int64_t kMinFarStep = 1024;

/// What each trip adds to `counter`, if it is an argument of the loop's body.
static Value getStep(BlockArgument counter, Operation *around) {
  if (auto counted = dyn_cast<scf::ForOp>(around))
    return counter == counted.getInductionVar() ? counted.getStep() : Value();
  auto loop = dyn_cast<scf::WhileOp>(around);
  if (!loop || counter.getOwner() != loop.getAfterBody())
    return {};
  auto carried = dyn_cast<BlockArgument>(
      loop.getConditionOp().getArgs()[counter.getArgNumber()]);
  if (!carried || carried.getOwner() != loop.getBeforeBody())
    return {};
  auto next = loop.getYieldOp()
                  .getOperand(carried.getArgNumber())
                  .getDefiningOp<arith::AddIOp>();
  return next && next.getLhs() == counter &&
                 loop.isDefinedOutsideOfLoop(next.getRhs())
             ? next.getRhs()
             : Value();
}

/// What each trip adds to `value`, as an i64; null if that is not known. The
/// trips of a kernel are its blocks in x.
Value Vectorizer::getStepOf(Value value, Operation *loop, int part) {
  auto widened = [&](Value amount) {
    return b.createOrFold<WidenOp>(
        b.resize(get(amount)[part], b.getI32Type(), true));
  };
  if (auto counter = dyn_cast<BlockArgument>(value)) {
    Value step = getStep(counter, loop);
    return step ? widened(step) : Value();
  }
  Operation *op = value.getDefiningOp();
  if (auto id = dyn_cast<BlockIdOp>(op))
    return isa<KernelOp>(loop) && id.getAxis() == Axis::X ? b.i64(1) : Value();
  if (!isa<WidenOp, arith::AddIOp, arith::MulIOp>(op) || !loop->isAncestor(op))
    return {};
  if (isa<arith::MulIOp>(op)) {
    std::optional<int64_t> factor = getConstant(op->getOperand(1));
    Value step = factor ? getStepOf(op->getOperand(0), loop, part) : Value();
    return step ? b.mul(step, *factor) : Value();
  }
  for (Value operand : op->getOperands())
    if (Value step = getStepOf(operand, loop, part))
      return step;
  return {};
}

void Vectorizer::prefetch(LoadOp op, int part) {
  if (!isa<BlockArgument>(op.getBuffer()))
    return;
  auto emitAhead = [&](Value step, int64_t trips) {
    Value ahead = b.add(get(op.getIndex())[part], b.mul(step, trips));
    memref::PrefetchOp::create(
        b, op.getBuffer(), b.resize(ahead, b.getIndexType(), true),
        /*isWrite=*/false, /*localityHint=*/3, /*isDataCache=*/true);
  };
  auto threads = op->getParentOfType<ThreadsOp>();
  auto kernel = op->getParentOfType<KernelOp>();
  Operation *loop = op->getParentOfType<LoopLikeOpInterface>();
  // Rows of threads that walk down a column together find it in the cache.
  if (loop && threads->isAncestor(loop) && gang.parts > 1 &&
      gang.axis != Axis::X)
    return;
  Value step = loop ? getStepOf(op.getIndex(), loop, part) : Value();
  if (step && getConstant(step).value_or(kMinFarStep) >= kMinFarStep)
    return emitAhead(step, kTripsAhead);
  if (containsOp<SharedOp>(kernel) &&
      (step = getStepOf(op.getIndex(), kernel, part)))
    emitAhead(step, kBlocksAhead);
}

} // namespace sarek
