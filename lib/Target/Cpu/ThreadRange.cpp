// Skips the threads that have nothing to do.

#include "ThreadRange.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"

namespace sarek {

static bool hasEffects(Operation *root) {
  return containsOp(root, [](Operation *op) {
    return isa<StoreOp, AtomicOp, FenceOp>(op) || synchronizesWarp(op);
  });
}

static bool isThreadX(Value value) {
  if (auto wide = value.getDefiningOp<WidenOp>())
    value = wide.getValue();
  auto id = value.getDefiningOp<ThreadIdOp>();
  return id && id.getAxis() == Axis::X;
}

/// The range may keep threads that fail, since the branch stays.
static void narrow(ThreadsOp threads, Value condition) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    narrow(threads, both.getLhs());
    narrow(threads, both.getRhs());
    return;
  }
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare)
    return;
  bool mirrored = isThreadX(compare.getRhs());
  Value bound = mirrored ? compare.getLhs() : compare.getRhs();
  using enum arith::CmpIPredicate;
  auto is = [&](auto... options) {
    return ((compare.getPredicate() == options) || ...);
  };
  if ((!mirrored && !isThreadX(compare.getLhs())) || is(ne) ||
      threads.getRegion().isAncestor(bound.getParentRegion()))
    return;

  Emitter b(threads);
  if (is(slt, sle, sgt, sge))
    bound = b.combine(Combiner::Max, bound, b.like(bound, 0));
  bound = b.resize(
      b.combine(Combiner::UMin, bound, b.like(bound, kMaxBlockThreads)),
      b.getI32Type(), false);
  bool isUpperBound = is(slt, sle, ult, ule) != mirrored;
  if (is(eq) || !isUpperBound)
    threads.getBeginMutable().set(
        b.combine(Combiner::Max, threads.getBegin(), bound));
  if (is(eq) || isUpperBound)
    threads.getEndMutable().set(
        b.combine(Combiner::Min, threads.getEnd(),
                  b.add(bound, is(slt, ult, sgt, ugt) ? 0 : 1)));
}

void narrowThreadRange(ThreadsOp threads) {
  scf::IfOp only;
  for (Operation &op : *threads.getBody()) {
    if (!hasEffects(&op))
      continue;
    if (only || !isa<scf::IfOp>(op))
      return;
    only = cast<scf::IfOp>(op);
  }
  if (only && llvm::none_of(only.getElseRegion().getOps(),
                            [](Operation &op) { return hasEffects(&op); }))
    narrow(threads, only.getCondition());
}

} // namespace sarek
