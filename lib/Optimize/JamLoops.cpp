// Runs the inner loops of several trips of an outer loop as one.

#include "Steps.h"
#include "Support.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_JAMLOOPSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most ops of the outer loop's copies, and the fewest trips of an inner
/// loop that is not simply unrolled.
static constexpr int64_t kMaxOps = 2000, kMinInnerTrips = 8;

namespace {

/// An inner loop can run ahead if it only computes, from the outer counter and
/// from memory that the outer loop leaves as it is.
class Jammer {
public:
  Jammer(scf::ForOp outer, const DenseSet<Value> &invariant)
      : outer(outer), invariant(invariant) {}

  bool canRunAhead(scf::ForOp inner, Ranges &ranges) const {
    std::optional<Trips> trips = boundTrips(inner, ranges);
    auto isOutside = [&](Value value) {
      return isDefinedOutside(value, outer);
    };
    auto isGiven = [&](Value value) {
      return isOutside(value) || value == outer.getInductionVar();
    };
    auto computes = [&](Operation *op) { return onlyComputes(op); };
    return inner.getNumResults() != 0 && !isCold(inner) &&
           !inner.getUnsignedCmp() && !containsLoop(inner.getRegion()) &&
           (!trips || trips->most >= kMinInnerTrips) &&
           containsOp<LoadOp>(inner) &&
           !containsOp(inner,
                       [&](Operation *op) {
                         return !isa<scf::ForOp, scf::IfOp, scf::YieldOp>(op) &&
                                !onlyComputes(op);
                       }) &&
           llvm::all_of(
               Uniformity::getDeciders(inner),
               [&](Value bound) { return canRecompute(bound, isOutside); }) &&
           llvm::all_of(getInputs(inner), [&](Value input) {
             return canRecompute(input, isGiven, computes);
           });
  }

  void jam(scf::ForOp inner, int64_t trips) {
    explain(inner) << "this loop runs for " << trips
                   << " trips of the one around it at once";
    Emitter b(outer);
    groupTrips(b, outer, trips, [&](Value first, ValueRange start) {
      SmallVector<IRMapping> mappings(trips);
      Values inits;
      for (auto [trip, mapping] : llvm::enumerate(mappings)) {
        mapping.map(outer.getInductionVar(),
                    b.add(first, static_cast<int64_t>(trip)));
        for (Value input : getInputs(inner))
          recompute(b, input, mapping, [&](Value value) {
            return isDefinedOutside(value, outer);
          });
        for (Value init : inner.getInitArgs())
          inits.push_back(mapping.lookupOrDefault(init));
      }
      Values results = emitInner(b, inner, mappings, inits), carried(start);
      ValueRange rest = results;
      for (IRMapping &mapping : mappings) {
        mapping.map(inner.getResults(), rest.take_front(inner.getNumResults()));
        rest = rest.drop_front(inner.getNumResults());
        carried = cloneTrip(b, outer, mapping, carried, inner);
      }
      return carried;
    });
  }

private:
  bool onlyComputes(Operation *op) const {
    auto load = dyn_cast<LoadOp>(op);
    if (!load)
      return isHarmless(op);
    Value buffer = load.getBuffer();
    return invariant.contains(buffer) ||
           (!isa<BlockArgument>(buffer) &&
            llvm::none_of(buffer.getUsers(), [&](Operation *user) {
              return writesBuffer(user) && outer->isAncestor(user);
            }));
  }

  static llvm::SetVector<Value> getInputs(scf::ForOp inner) {
    llvm::SetVector<Value> inputs(llvm::from_range, inner->getOperands());
    getUsedValuesDefinedAbove(inner.getRegion(), inputs);
    return inputs;
  }

  /// Copies the body of `loop`, but for the op `done`.
  static Values cloneTrip(Emitter &b, scf::ForOp loop, IRMapping &mapping,
                          ValueRange carried, Operation *done = nullptr) {
    mapping.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      if (&op != done)
        b.clone(op, mapping);
    return llvm::map_to_vector<4>(loop.getYieldedValues(), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  }

  static Values emitInner(Emitter &b, scf::ForOp inner,
                          MutableArrayRef<IRMapping> mappings,
                          ValueRange inits) {
    IRMapping &any = mappings.front();
    return b.forLoop(
        any.lookupOrDefault(inner.getLowerBound()),
        any.lookupOrDefault(inner.getUpperBound()),
        any.lookupOrDefault(inner.getStep()), inits,
        [&](Value counter, ValueRange carried) {
          Values next;
          for (IRMapping &mapping : mappings) {
            mapping.map(inner.getInductionVar(), counter);
            next.append(
                cloneTrip(b, inner, mapping,
                          carried.slice(next.size(), inner.getNumResults())));
          }
          return next;
        });
  }

  mutable scf::ForOp outer;
  const DenseSet<Value> &invariant;
};

} // namespace

bool jamLoops(KernelOp kernel, int64_t trips) {
  SmallVector<std::pair<scf::ForOp, scf::ForOp>> nests;
  Ranges ranges(kernel);
  Uniformity uniformity(kernel);
  OpBudget budget(kernel);
  DenseSet<Value> invariant = findInvariantBuffers(kernel);
  kernel.walk([&](scf::ForOp outer) {
    if (!canGroupTrips(outer, trips, ranges) ||
        (uniformity.getIds(outer) & kThreadX) != 0 ||
        countOps(outer) * trips > kMaxOps || containsOp(outer, ordersMemory) ||
        containsOp<scf::WhileOp>(outer) ||
        (!nests.empty() && outer->isAncestor(nests.back().first)))
      return;
    for (scf::ForOp inner : outer.getOps<scf::ForOp>())
      if (Jammer(outer, invariant).canRunAhead(inner, ranges) &&
          budget.tryToCopy(outer, trips))
        return nests.push_back({outer, inner});
  });
  for (auto [outer, inner] : nests)
    Jammer(outer, invariant).jam(inner, trips);
  if (!nests.empty())
    cleanUp(kernel);
  return !nests.empty();
}

namespace {
struct JamLoopsPass : impl::JamLoopsPassBase<JamLoopsPass> {
  void runOnOperation() override {
    FailureOr<Plan> plan = getPlan(getOperation());
    if (failed(plan) || failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (plan->jam == 1)
      return markAllAnalysesPreserved();
    if (!jamLoops(getOperation(), plan->jam))
      explain(getOperation()) << "'jam' is not followed: no outer loop has "
                                 "trips that can run together";
  }
};
} // namespace

} // namespace sarek
