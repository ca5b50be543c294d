// Lets the threads of a row share the counter of a loop that starts or ends at
// their ids.

#include "Steps.h"
#include "Support.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Analysis/Uniformity.h"

namespace sarek {
#define GEN_PASS_DEF_ALIGNCOUNTERSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most loops that are cut, and the most ops of each.
static constexpr int kMaxLoops = 4;
static constexpr int64_t kMaxOps = 400;

/// The trips that all threads of a row make get a loop of their own.
static bool align(KernelOp kernel, scf::ForOp loop, IndexAnalysis &indices,
                  const Uniformity &uniformity, DenseSet<Operation *> &done) {
  auto isShared = [&](Value value) {
    return !uniformity.get(value).variesAlong(Axis::X) &&
           (uniformity.get(value).presence & kThreadX) == 0;
  };
  Value begin = loop.getLowerBound(), end = loop.getUpperBound();
  bool startsApart = !isShared(begin);
  Value bound = startsApart ? begin : end;
  int64_t threads = indices.ranges.getSizes().block[0];
  std::optional<Trips> trips = boundTrips(loop, indices.ranges);
  // With this range, the bound cannot wrap from one thread to the next.
  if (startsApart != isShared(end) || getConstant(loop.getStep()) != 1 ||
      loop.getUnsignedCmp() || !trips || trips->most < 4 * threads ||
      uniformity.get(bound).stride != 1 ||
      indices.ranges.get(bound).getMinSignedBits() > 30 ||
      !canRecompute(bound, isShared) ||
      !holdsWithoutGuards(bound, indices.ranges) || countOps(loop) > kMaxOps ||
      containsOp(loop, synchronizes))
    return false;

  explain(loop) << "the threads of a row make most trips of this loop together";
  Emitter b(loop);
  IRMapping ids;
  mapThread(b, kernel, Axis::X, b.i32(startsApart ? threads - 1 : 0), ids);
  Value cut = recompute(b, bound, ids, isShared);
  auto first = cast<scf::ForOp>(b.clone(*loop));
  b.setInsertionPoint(first);
  first.setUpperBound(startsApart ? b.combine(Combiner::Min, cut, end) : cut);
  loop.setLowerBound(startsApart ? cut : b.combine(Combiner::Max, cut, begin));
  loop.getInitArgsMutable().assign(first.getResults());
  // The loop for the other trips is short, and not worth further cuts.
  (startsApart ? first : loop).walk([&](Operation *op) { done.insert(op); });
  return true;
}

bool alignCounters(KernelOp kernel) {
  if (!kernel.getBlock() || !isSpecialized(kernel))
    return false;
  DenseSet<Operation *> done;
  auto alignOne = [&] {
    SmallVector<scf::ForOp> loops = collectOps<scf::ForOp>(kernel);
    llvm::erase_if(loops, [&](scf::ForOp loop) {
      return isCold(loop) || done.contains(loop) ||
             (getConstant(loop.getLowerBound()) &&
              getConstant(loop.getUpperBound()));
    });
    if (loops.empty())
      return false;
    Ranges ranges(kernel);
    IndexAnalysis indices(ranges);
    Uniformity uniformity(kernel);
    return llvm::any_of(llvm::reverse(loops), [&](scf::ForOp loop) {
      return align(kernel, loop, indices, uniformity, done);
    });
  };
  int count = 0;
  while (count < kMaxLoops && alignOne())
    ++count;
  return count != 0;
}

namespace {
struct AlignCountersPass : impl::AlignCountersPassBase<AlignCountersPass> {
  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    if (!alignCounters(getOperation()))
      markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace sarek
