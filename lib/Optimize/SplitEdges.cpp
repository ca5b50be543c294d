// Gives inner blocks and inner trips a copy of the code without checks.

#include "Edges.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Analysis/Uniformity.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek {
#define GEN_PASS_DEF_SPLITEDGESPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most ops that the copies add, and the most times that a kernel is
/// analyzed anew.
static constexpr int64_t kMaxGrowth = 4000, kMaxSplits = 16;
/// A copy for indices from data ends this many ops after the last of them.
static constexpr int64_t kMaxIdleOps = 48;

static void makeCold(Operation *root) {
  root->walk([](Operation *op) {
    if (isLoop(op)) {
      markCold(op);
      op->removeAttr(SarekDialect::kUnroll);
    }
  });
}

/// Adds the loads just before `run` that nothing else uses, so that an
/// instruction in it can still take its operand from memory.
static void takeInLoads(SmallVector<Operation *> &run) {
  auto isInRun = [&](Operation *user) {
    return llvm::is_contained(
        run, run.back()->getBlock()->findAncestorOpInBlock(*user));
  };
  for (Operation *op = run.front()->getPrevNode();
       op && (isa<LoadOp>(op) || isMemoryEffectFree(op));
       op = op->getPrevNode())
    if (isa<LoadOp>(op) && llvm::all_of(op->getUsers(), isInRun))
      run.insert(run.begin(), op);
}

/// An access finds its guards at its index, so none may become a result of the
/// branch around `run`. This gives each later access copies of its own.
static void copyGuardsToLaterUses(ArrayRef<Operation *> run) {
  for (OpOperand *use : findLaterUses(run))
    while (auto guard = use->get().getDefiningOp<GuardOp>()) {
      auto copy = cast<GuardOp>(OpBuilder(use->getOwner()).clone(*guard));
      std::exchange(use, &copy.getIndexMutable())->set(copy);
    }
}

static void explainEdges(const Edges &edges, StringRef parts) {
  DenseSet<std::pair<Location, OperationName>> explained;
  for (Operation *op : edges.ops)
    if (explained.insert({op->getLoc(), op->getName()}).second)
      explain(op) << "only " << parts << " that reach an edge of the array "
                  << (isa<CheckOp>(op) ? "check this index"
                                       : "test whether this index is negative");
}

namespace {

class Splitter {
public:
  Splitter(KernelOp kernel, bool branches)
      : kernel(kernel), branches(branches), budget(kernel) {}

  /// A test of the loop's own bounds keeps threads together, so this comes
  /// first. It takes the indices that differ between threads no more than the
  /// bounds do.
  bool splitLoop() {
    Ranges ranges(kernel);
    IndexAnalysis indices(ranges, IndexAnalysis::Linear);
    Uniformity uniformity(kernel);
    for (scf::ForOp loop : collectOps<scf::ForOp>(kernel)) {
      if (isCold(loop) || containsLoop(loop.getRegion()) ||
          containsOp(loop, synchronizes))
        continue;
      Edges edges(loop, /*spansThreads=*/false, indices);
      Ids ids = uniformity.getIds(loop);
      if (edges.collect(loop, isCold,
                        [&](Value value) {
                          return (uniformity.getIds(value) & ~ids) == 0;
                        }) &&
          afford(loop, 2)) {
        split(loop, edges, (ids & kThreadX) == 0);
        return true;
      }
    }
    return false;
  }

  /// With `takesData`, no term of an index needs to move.
  bool splitBlock(bool takesData) {
    Ranges ranges(kernel);
    IndexAnalysis indices(ranges, IndexAnalysis::Linear);
    return splitIn(*kernel.getBody(), indices, takesData);
  }

private:
  bool afford(Operation *op, int64_t copies) {
    spareOps -= copies * countOps(op);
    return spareOps >= 0 && budget.tryToCopy(op, copies);
  }

  /// Counts the trips at each end of the loop in which an index lies outside.
  /// That may wrap, since the test that follows covers whatever is left.
  static Edges::Ends findInnerTrips(scf::ForOp loop, Edges &edges) {
    Emitter b(loop);
    Value begin = loop.getLowerBound(), zero = b.i64(0);
    Value end = b.combine(Combiner::Max, begin, loop.getUpperBound());
    Edges::Ends skipped{zero, zero};
    for (const Edges::Family &family : edges.families.values()) {
      for (auto [term, factor] : family.terms) {
        if (term != loop.getInductionVar())
          continue;
        auto [low, high] = edges.emitEnds(family);
        Edges::Ends excess{b.sub(zero, low),
                           b.add(b.sub(high, edges.emitSize(family)), 1)};
        if (factor < 0)
          std::swap(excess[0], excess[1]);
        for (auto [trips, distance] : llvm::zip(skipped, excess))
          trips = b.combine(Combiner::Max, trips,
                            b.createOrFold<arith::DivSIOp>(
                                b.add(distance, std::abs(factor) - 1),
                                b.i64(std::abs(factor))));
      }
    }
    auto clamp = [&](Value trips) {
      Value left = b.resize(b.sub(end, begin), b.getI64Type(), false);
      return b.resize(b.combine(Combiner::UMin, trips, left), end.getType(),
                      false);
    };
    begin = b.add(begin, clamp(skipped[0]));
    return {begin, b.sub(end, clamp(skipped[1]))};
  }

  void split(scf::ForOp loop, Edges &edges, bool isSameInRow) {
    explainEdges(edges, "trips");
    Emitter b(loop);
    Value begin = loop.getLowerBound(), end = loop.getUpperBound();
    auto addCopy = [&](Value from, Value to, IRMapping &mapping) {
      auto copy = cast<scf::ForOp>(b.clone(*loop, mapping));
      copy.setLowerBound(from);
      copy.setUpperBound(to);
      loop.getInitArgsMutable().assign(copy.getResults());
      return copy;
    };
    bool hasHead = isSameInRow && getConstant(loop.getStep()) == 1;
    if (hasHead) {
      auto inner = findInnerTrips(loop, edges);
      begin = inner[0];
      end = inner[1];
      edges.setEnds(loop.getInductionVar(), {begin, b.add(end, -1)});
    }
    end = b.select(b.createOrFold<LikelyOp>(edges.emitTest()), end, begin);
    IRMapping head, middle;
    if (hasHead)
      makeCold(addCopy(loop.getLowerBound(), begin, head));
    edges.drop(middle, addCopy(begin, end, middle).getRegion());
    loop.setLowerBound(end);
    makeCold(loop);
  }

  bool splitIn(Block &block, IndexAnalysis &indices, bool takesData) {
    auto isLeftAlone = [&](Operation *op) {
      return isCold(op) || slow.contains(op->getBlock());
    };
    auto any = [](Value) { return true; };
    auto canCopy = [&](Operation *op) {
      return op && !op->hasTrait<OpTrait::IsTerminator>() &&
             !isa<ReturnOp, ArrayOpInterface>(op) &&
             !containsOp(op, synchronizes) &&
             !(takesData && containsOp(op, isLoop));
    };
    for (Operation &op : block) {
      if (isLeftAlone(&op) || !containsOp<CheckOp, FromEndOp>(&op))
        continue;
      if (Edges edges(&op, /*spansThreads=*/true, indices);
          canCopy(&op) &&
          (edges.collect(&op, isLeftAlone, any) ||
           (takesData && op.getNumRegions() == 0 && !edges.ops.empty()))) {
        SmallVector<Operation *> run{&op};
        for (int64_t idle = 0; canCopy(run.back()->getNextNode()) &&
                               !(takesData && idle > kMaxIdleOps);) {
          run.push_back(run.back()->getNextNode());
          size_t before = edges.ops.size();
          edges.collect(run.back(), isLeftAlone, any);
          idle = edges.ops.size() == before ? idle + countOps(run.back()) : 0;
        }
        if (!llvm::all_of(run,
                          [&](Operation *each) { return afford(each, 1); }))
          return false;
        if (!takesData)
          explainEdges(edges, "blocks");
        split(run, edges);
        return true;
      }
      // On a GPU, a branch in each trip would keep loads from overlapping.
      if (!branches && isLoop(&op) && !containsOp(&op, synchronizes))
        continue;
      for (Region &region : op.getRegions())
        if (!region.empty() && splitIn(region.front(), indices, takesData))
          return true;
    }
    return false;
  }

  void split(SmallVector<Operation *> run, Edges &edges) {
    Value test = edges.emitTest();
    // What both copies would compute alike stays one value for later code.
    Operation *first = run.front();
    DenseSet<Operation *> inside(llvm::from_range, run);
    llvm::erase_if(run, [&](Operation *op) {
      auto differs = [&](Operation *inner) {
        return isa<FromEndOp, GuardOp>(inner) ||
               llvm::any_of(inner->getOperands(), [&](Value operand) {
                 return inside.contains(operand.getDefiningOp());
               });
      };
      // A loop that comes after a check may not end without it.
      auto mayNotEnd = [](Operation *inner) {
        auto loop = dyn_cast<scf::WhileOp>(inner);
        return isLoop(inner) && !(loop && countsBits(loop));
      };
      if (!isMemoryEffectFree(op) || containsOp(op, differs) ||
          containsOp(op, mayNotEnd))
        return false;
      op->moveBefore(first);
      return inside.erase(op);
    });

    if (branches)
      takeInLoads(run);

    copyGuardsToLaterUses(run);
    SmallVector<OpOperand *> laterUses = findLaterUses(run);
    SetVector<Value> results;
    for (OpOperand *use : laterUses)
      results.insert(use->get());
    Emitter b(first);
    b.setInsertionPointAfter(run.back());
    IRMapping copy;
    Values merged = b.ifElse(
        b.createOrFold<LikelyOp>(test),
        [&] {
          for (Operation *op : run)
            b.clone(*op, copy);
          return llvm::map_to_vector<4>(
              results, [&](Value value) { return copy.lookup(value); });
        },
        [&] {
          for (Operation *op : run) {
            op->moveBefore(b.getBlock(), b.getInsertionPoint());
            makeCold(op);
          }
          return Values(results.getArrayRef());
        });
    auto branch = cast<scf::IfOp>(*std::prev(b.getInsertionPoint()));
    edges.drop(copy, branch.getThenRegion());
    slow.insert(branch.elseBlock());
    for (OpOperand *use : laterUses)
      use->set(merged[llvm::find(results, use->get()) - results.begin()]);
  }

  KernelOp kernel;
  bool branches;
  OpBudget budget;
  int64_t spareOps = kMaxGrowth;
  /// The code that keeps its checks.
  DenseSet<Block *> slow;
};

struct SplitEdgesPass : impl::SplitEdgesPassBase<SplitEdgesPass> {
  using SplitEdgesPassBase::SplitEdgesPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel))
      return markAllAnalysesPreserved();
    if (!containsOp<CheckOp, FromEndOp>(kernel))
      return;
    // Unrolling has left constant indices, and checks that repeat each other.
    (void)applyPatternsGreedily(kernel, {});
    mergeEqualOps(kernel);
    Splitter splitter(kernel, branches);
    for (int i = 0; i < kMaxSplits && splitter.splitLoop(); ++i)
      splitLoops += 1;
    for (int i = 0; i < kMaxSplits && splitter.splitBlock(false); ++i)
      splitBlocks += 1;
    for (int i = 0; i < kMaxSplits && splitter.splitBlock(true); ++i)
      splitBlocks += 1;
  }
};

} // namespace
} // namespace sarek
