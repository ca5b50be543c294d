// Chooses the innermost loops that make several trips at a time.

#include "Support.h"
#include "sarek/Analysis/Trips.h"

namespace sarek {
#define GEN_PASS_DEF_MARKUNROLLINGPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most ops that marking adds to a kernel.
static constexpr int64_t kMaxGrowth = 4000;
/// Fewer trips make no tile that is worth transposing.
static constexpr int64_t kMinFactor = 4;

namespace {
struct MarkUnrollingPass : impl::MarkUnrollingPassBase<MarkUnrollingPass> {
  using MarkUnrollingPassBase::MarkUnrollingPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) || failed(requireCoreForm(kernel)))
      return signalPassFailure();
    markAllAnalysesPreserved();
    if (isTiled(kernel))
      return;
    int64_t wanted = lanes != 0 ? lanes : plan->unroll;
    if (wanted < kMinFactor || !containsOp<scf::ForOp>(kernel) ||
        (lanes != 0 && (plan->scalar || !isSpecialized(kernel))))
      return;
    auto &indices = getAnalysis<IndexAnalysis>();
    Uniformity uniformity(kernel);
    int64_t room = kMaxGrowth;
    kernel.walk([&](scf::ForOp loop) {
      auto gains = [&](LoadOp load) {
        if (lanes == 0)
          return !load.getBuffer().getDefiningOp<LocalOp>();
        return isa<BlockArgument>(load.getBuffer()) &&
               getConstant(loop.getStep()) == 1 &&
               (uniformity.getIds(loop) & kThreadX) == 0 &&
               walksRow(load, loop, indices, uniformity);
      };
      if (isCold(loop) || loop->hasAttr(SarekDialect::kUnroll) ||
          containsLoop(loop.getRegion()) || containsOp(loop, synchronizes) ||
          llvm::none_of(loop.getOps<LoadOp>(), gains))
        return;
      std::optional<Trips> trips = boundTrips(loop, indices.ranges);
      auto factor = static_cast<int64_t>(llvm::bit_floor<uint64_t>(std::min(
          {wanted, room / countOps(loop), trips ? trips->most : wanted})));
      // Other passes unroll the shortest loops whole.
      if (factor < kMinFactor || (trips && trips->most <= 2 * kMinFactor))
        return;
      room -= factor * countOps(loop);
      loop->setAttr(SarekDialect::kUnroll,
                    Builder(loop).getI64IntegerAttr(factor));
      explain(loop) << "the loop runs " << factor << " trips at a time";
    });
  }
};
} // namespace

} // namespace sarek
