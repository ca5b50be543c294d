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

/// What each trip adds to `index`, as an i64; null if that is not known. The
/// trips of a kernel are its blocks in x.
Value Vectorizer::getStepOf(Value index, Operation *loop, int part) {
  Polynomial step;
  for (auto [value, factor] : indices.getSummands(indices.getLowWord(index))) {
    if (isa<KernelOp>(loop)) {
      if (matchId(value.getDefiningOp()) == Atom::id(Atom::BlockId, 0))
        step = step + Polynomial(factor);
    } else if (value.getParentBlock()->getParentOp() == loop) {
      step = step +
             indices.getStep(value).value_or(Polynomial()) * Polynomial(factor);
    }
  }
  auto summands = indices.getSummands(step.wrap(32));
  // A size of the launch counts as fixed even if the loop asks for it anew, but
  // that op may come after the load.
  auto isInLoop = [&](Value value) {
    return loop->isAncestor(value.getParentBlock()->getParentOp());
  };
  if (step == Polynomial() ||
      llvm::any_of(llvm::make_first_range(summands), isInLoop))
    return {};
  Value sum = b.i32(step.getOffset());
  for (auto [value, factor] : summands)
    sum = b.add(b.mul(b.resize(get(value)[part], b.getI32Type(), true), factor),
                sum);
  return b.widen(sum);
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
