// Folds the values and branches that ranges decide, and unrolls short loops.

#include "Simplify.h"
#include "Support.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_FOLDRANGESPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most trips and ops of a loop that is unrolled whole.
static constexpr int64_t kMaxTrips = 32, kMaxRegisters = 128;
static constexpr int64_t kMaxLoopOps = 6000;
static constexpr int64_t kMaxBarrierLoopOps = 400;
/// The same for a CPU, where a loop costs less.
static constexpr int64_t kMaxShortTrips = 8, kMaxShortOps = 2500;
/// The weights of an unrolled filter must fit in a CPU's registers.
static constexpr int64_t kMaxWeights = 32;
/// The most ops that unrolling adds to a kernel, so that compile time grows no
/// faster than the kernel does.
static constexpr int64_t kMaxGrowth = 10000;
/// A longer loop runs up to this many trips, of this many ops in all, at once.
static constexpr int64_t kMaxPartialFactor = 8;
static constexpr int64_t kMaxPartialOps = 640;

/// Whether the loop reads a few neighbouring elements, which the next thread's
/// follow. Unrolled, they are the fields of a record.
static bool walksRecord(Operation *op, int64_t trips, Ranges &ranges) {
  auto loop = dyn_cast<scf::ForOp>(op);
  IndexAnalysis indices(ranges);
  return loop && llvm::any_of(loop.getOps<LoadOp>(), [&](LoadOp load) {
           auto factorOf =
               [index = indices.getLowWord(load.getIndex())](Atom atom) {
                 return index.getCoefficient(atom).getConstant();
               };
           return factorOf(Atom::of(Atom::Opaque, loop.getInductionVar())) ==
                      1 &&
                  (factorOf(Atom::id(Atom::ThreadId, 0)) == trips ||
                   factorOf(Atom::id(Atom::GlobalId, 0)) == trips);
         });
}

/// Whether `index` is computed from constants and from `isSource` values alone.
static bool followsFrom(Value index, function_ref<bool(Value)> isSource) {
  return canRecompute(
      index, [&](Value value) { return isSource(value) || getConstant(value); },
      [](Operation *op) {
        return isHarmless(op) && op->getNumOperands() != 0;
      });
}

/// Unrolled, such a loop lets a GPU keep the array in registers.
static bool walksLocalArray(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && !containsLoop(loop.getRegion()) &&
         llvm::any_of(loop.getOps<AccessOpInterface>(), [&](Operation *access) {
           auto array = getBuffer(access).getDefiningOp<LocalOp>();
           return array && array.getType().getNumElements() <= kMaxRegisters &&
                  followsFrom(getIndexOperand(access).get(), [&](Value value) {
                    return value == loop.getInductionVar();
                  });
         });
}

/// Whether `op` loads from an argument by loop counters alone.
static bool loadsWeight(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load && isa<BlockArgument>(load.getBuffer()) &&
         followsFrom(load.getIndex(), llvm::IsaPred<BlockArgument>);
}

namespace {

class Folder {
public:
  Folder(Operation *kernel, Ranges &ranges, Unrolling unrolling)
      : b(kernel), budget(kernel), ranges(ranges),
        indices(ranges, IndexAnalysis::Linear), unrolling(unrolling) {}

  FoldCounts run(Block &block) {
    visit(block);
    for (Operation *op : replaced)
      op->dropAllReferences();
    for (Operation *op : replaced)
      op->destroy();
    return {guards, unrolled};
  }

private:
  int64_t getAllowance() const { return unrolling == Unrolling::Whole ? 3 : 1; }

  /// What replaces an op is put before it, and is visited next.
  void visit(Block &block) {
    for (auto at = block.begin(); at != block.end();) {
      Operation *op = &*at, *previous = op->getPrevNode();
      b.moveTo(op);
      std::optional<Values> results = fold(op);
      if (!results) {
        for (Region &region : op->getRegions())
          if (!region.empty())
            visit(region.front());
        ++at;
        continue;
      }
      op->replaceAllUsesWith(*results);
      // Ranges are cached by address, so the op is not freed until the end.
      op->remove();
      replaced.push_back(op);
      at = previous ? ++previous->getIterator() : block.begin();
    }
  }

  std::optional<Values> fold(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return foldBranch(branch);
    if (isLoop(op))
      return foldLoop(op);
    if (op->getNumResults() != 1 || isa<arith::ConstantOp>(op) ||
        !isa<IntegerType>(op->getResult(0).getType()))
      return std::nullopt;
    Value value = op->getResult(0);
    if (std::optional<int64_t> single = ranges.getSingle(value))
      return Values{b.like(value, *single)};
    if (Value simpler = simplifyInteger(b, op, indices))
      return Values{simpler};
    return std::nullopt;
  }

  Value negate(Value condition, int depth = 4) {
    if (auto test = condition.getDefiningOp<arith::CmpIOp>())
      return b.compare(arith::invertPredicate(test.getPredicate()),
                       test.getLhs(), test.getRhs());
    auto either = condition.getDefiningOp<arith::OrIOp>();
    if (!either || depth == 0)
      return b.bitNot(condition);
    Value first = negate(either.getLhs(), depth - 1);
    return b.bitAnd(first, negate(either.getRhs(), depth - 1));
  }

  /// Turns the early return `if (a || b) {} else {...}` into a guard.
  void putWorkFirst(scf::IfOp branch) {
    if (branch.getNumResults() != 0 || !branch.elseBlock() ||
        isLikelyBranch(branch) ||
        !branch.thenBlock()->without_terminator().empty())
      return;
    branch.getConditionMutable().set(negate(branch.getCondition()));
    branch.getThenRegion().takeBody(branch.getElseRegion());
  }

  std::optional<Values> foldBranch(scf::IfOp branch) {
    std::optional<int64_t> condition = ranges.getSingle(branch.getCondition());
    if (!condition) {
      putWorkFirst(branch);
      return std::nullopt;
    }
    ++guards;
    Region &side = *condition ? branch.getThenRegion() : branch.getElseRegion();
    return side.empty() ? Values() : inlineBlock(b, side.front());
  }

  Values cloneTrip(scf::ForOp loop, Value trip, ValueRange carried) {
    Values arguments{b.add(loop.getLowerBound(), b.mul(trip, loop.getStep()))};
    llvm::append_range(arguments, carried);
    return cloneBlock(b, *loop.getBody(), arguments);
  }

  Values unroll(Operation *op, int64_t trips) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      Values carried(loop.getInitArgs());
      for (int64_t trip = 0; trip < trips; ++trip)
        carried = cloneTrip(loop, b.like(loop.getStep(), trip), carried);
      return carried;
    }
    auto loop = cast<scf::WhileOp>(op);
    Values state(loop.getInits());
    for (int64_t trip = 0;; ++trip) {
      state = cloneBlock(b, *loop.getBeforeBody(), state);
      state.erase(state.begin());
      if (trip == trips)
        return state;
      state = cloneBlock(b, *loop.getAfterBody(), state);
    }
  }

  /// The trips that all threads make run under one counter. Some threads may
  /// then make one more.
  Values countUniformly(scf::ForOp loop, Trips trips) {
    Value step = loop.getStep(), common = b.like(step, trips.fewest);
    Values results =
        b.forLoop(b.like(step, 0), common, b.like(step, 1), loop.getInitArgs(),
                  [&](Value trip, ValueRange carried) {
                    return cloneTrip(loop, trip, carried);
                  });
    std::prev(b.getInsertionPoint())
        ->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
    if (trips.most == trips.fewest)
      return results;
    // The distance between the bounds is positive, and may fill the type.
    Value span = b.sub(loop.getUpperBound(), loop.getLowerBound());
    return b.ifElse(
        b.compare(Predicate::ugt, span, b.mul(common, step)),
        [&] { return cloneTrip(loop, common, results); },
        [&] { return results; });
  }

  /// A window that is cut off at the edges, as from `max(i - 1, 0)` to
  /// `min(i + 2, n)`, gets its full length and a guard in each trip.
  std::optional<Values> unclamp(scf::ForOp loop) {
    Value begin = loop.getLowerBound(), end = loop.getUpperBound();
    // Each choice has an end of the full window, and the limit that cuts it.
    auto listEnds = [](Value bound, Operation *clamp) {
      SmallVector<std::array<Value, 2>, 2> ends{{bound, Value()}};
      if (clamp)
        ends = {{clamp->getOperand(0), clamp->getOperand(1)},
                {clamp->getOperand(1), clamp->getOperand(0)}};
      return ends;
    };
    if (getConstant(loop.getStep()) != 1 || loop.getUnsignedCmp() ||
        containsOp(loop, synchronizes))
      return std::nullopt;
    for (auto [first, low] :
         listEnds(begin, begin.getDefiningOp<arith::MaxSIOp>())) {
      for (auto [last, high] :
           listEnds(end, end.getDefiningOp<arith::MinSIOp>())) {
        llvm::ConstantRange length =
            IndexAnalysis(ranges).getDifference(last, first);
        if (!length.isSingleElement() || length.getLower().ugt(kMaxTrips) ||
            getConstant(first))
          continue;
        Value trips = b.like(first, length.getLower().getSExtValue());
        return b.forLoop(
            b.like(first, 0), trips, loop.getStep(), loop.getInitArgs(),
            [&](Value trip, ValueRange carried) {
              Values arguments{b.add(first, trip)};
              Value runs = low ? b.compare(Predicate::sge, arguments[0], low)
                               : b.i1(true);
              if (high)
                runs = b.bitAnd(b.compare(Predicate::slt, arguments[0], high),
                                runs);
              llvm::append_range(arguments, carried);
              return b.ifElse(
                  runs,
                  [&] { return cloneBlock(b, *loop.getBody(), arguments); },
                  [&] { return Values(carried); });
            });
      }
    }
    return std::nullopt;
  }

  /// The ops of `op` once the loops in it that are known by now are unrolled.
  int64_t getUnrolledSize(Operation *op,
                          bool (*counts)(Operation *) = nullptr) {
    int64_t size = !counts || counts(op) ? 1 : 0;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        size += getUnrolledSize(&inner, counts);
    if (isLoop(op))
      size *= std::clamp<int64_t>(countTrips(op, ranges).value_or(1), 1,
                                  kMaxLoopOps);
    return std::min(size, kMaxGrowth * getAllowance());
  }

  bool shouldUnroll(Operation *loop, int64_t trips) {
    if (trips <= 1)
      return true;
    bool unrollAll = unrolling >= Unrolling::All;
    if (unrolling == Unrolling::None || isCold(loop) ||
        loop->hasAttr(SarekDialect::kUnroll) ||
        trips >
            (unrollAll && walksLocalArray(loop) ? kMaxRegisters : kMaxTrips))
      return false;
    bool isShort = unrolling == Unrolling::Short && trips <= kMaxShortTrips &&
                   getUnrolledSize(loop) <= kMaxShortOps &&
                   getUnrolledSize(loop, loadsWeight) <= kMaxWeights &&
                   !containsOp<BarrierOp>(loop);
    if (!(unrollAll || isShort || containsOp<BarrierOp>(loop) ||
          walksRecord(loop, trips, ranges)))
      return false;
    int64_t limit = unrollAll || isShort ? kMaxLoopOps : kMaxBarrierLoopOps;
    limit *= getAllowance();
    int64_t added = trips * countOps(loop);
    if (added > std::min(limit, spareOps) || getUnrolledSize(loop) > limit ||
        !budget.tryToCopy(loop, trips)) {
      explain(loop) << "the loop's " << trips
                    << " trips are not unrolled, as the code would be too long";
      return false;
    }
    spareOps -= added;
    ++unrolled;
    explain(loop) << "the loop's " << trips << " trips are unrolled";
    return true;
  }

  /// The loads of several trips are then in flight together.
  void unrollPartly(scf::ForOp loop, int64_t trips) {
    if (unrolling != Unrolling::All || isCold(loop) ||
        loop->hasAttr(SarekDialect::kUnroll) ||
        containsLoop(loop.getRegion()) || !containsOp<LoadOp>(loop) ||
        containsOp<BarrierOp>(loop))
      return;
    int64_t ops = countOps(loop);
    int64_t factor = llvm::bit_floor<uint64_t>(std::min(
        {kMaxPartialFactor, std::min(kMaxPartialOps, spareOps) / ops, trips}));
    if (factor < 2)
      return;
    spareOps -= factor * ops;
    loop->setAttr(SarekDialect::kUnroll, b.getI64IntegerAttr(factor));
    explain(loop) << "the loop runs " << factor << " trips at a time";
  }

  std::optional<Values> foldLoop(Operation *op) {
    std::optional<int64_t> count = countTrips(op, ranges);
    if (count && shouldUnroll(op, *count))
      return unroll(op, *count);
    auto loop = dyn_cast<scf::ForOp>(op);
    std::optional<Trips> trips = loop ? boundTrips(loop, ranges) : std::nullopt;
    if (!trips)
      return std::nullopt;
    if (std::optional<Values> results = count ? std::nullopt : unclamp(loop))
      return results;
    bool isFixed = ranges.getSingle(loop.getLowerBound()) &&
                   ranges.getSingle(loop.getUpperBound());
    if (isFixed)
      unrollPartly(loop, trips->most);
    else if (count || (trips->fewest > 0 && trips->most == trips->fewest + 1 &&
                       !containsLoop(loop.getRegion())))
      return countUniformly(loop, *trips);
    return std::nullopt;
  }

  Emitter b;
  OpBudget budget;
  Ranges &ranges;
  IndexAnalysis indices;
  Unrolling unrolling;
  int64_t guards = 0, unrolled = 0;
  int64_t spareOps = kMaxGrowth * getAllowance();
  SmallVector<Operation *> replaced;
};

struct FoldRangesPass : impl::FoldRangesPassBase<FoldRangesPass> {
  using FoldRangesPassBase::FoldRangesPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel) && containsOp(kernel, isTileOp))
      return markAllAnalysesPreserved();
    gatherIds(kernel);
    Ranges ranges(kernel);
    auto [branches, loops] =
        foldRanges(*kernel.getBody(), ranges,
                   unrollAll                              ? Unrolling::All
                   : unrollShort && isSpecialized(kernel) ? Unrolling::Short
                                                          : Unrolling::Needed);
    if (branches != 0)
      explain(kernel) << "the launch decides " << branches
                      << (branches == 1 ? " branch" : " branches");
    decidedBranches += branches;
    unrolledLoops += loops;
  }
};

} // namespace

FoldCounts foldRanges(Block &block, Ranges &ranges, Unrolling unrolling) {
  Operation *owner = block.getParentOp();
  if (!isa<KernelOp>(owner))
    owner = owner->getParentOfType<KernelOp>();
  return Folder(owner, ranges, unrolling).run(block);
}

} // namespace sarek
