// Simplifies the body of a stage with upstream's folders, patterns and CSE.
//
// The whole canonicalizer cannot run here, as arithmetic has not been defined
// yet: it would turn an oversized shift into poison, drop a cast to a narrower
// type and back, and fold `math.exp` with the host's library. So only those ops
// are folded that mean the same upstream as in the language.

#include "Stage.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace sarek::fusion {

/// Bounds the time. A body that needs more rounds is still correct, and at
/// worst fuses less.
static constexpr int kMaxRounds = 20;

/// Whether `op` has a result for all operands, the same upstream as here.
static bool isSafeToFold(Operation *op) {
  return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
             arith::OrIOp, arith::XOrIOp, arith::CmpIOp, arith::SelectOp,
             arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op);
}

namespace {
struct FoldSafeOps : RewritePattern {
  explicit FoldSafeOps(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    Values results;
    if (!isSafeToFold(op) || failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

/// Drops a cast to 64 bits and back. Upstream's pattern would also drop one to
/// fewer bits and back.
static LogicalResult dropRoundTrip(arith::IndexCastOp cast,
                                   PatternRewriter &rewriter) {
  auto inner = cast.getIn().getDefiningOp<arith::IndexCastOp>();
  if (!inner || inner.getIn().getType() != cast.getType() ||
      !(inner.getType().isIndex() || inner.getType().isInteger(64)))
    return failure();
  rewriter.replaceOp(cast, inner.getIn());
  return success();
}

/// Writes `a > b` as `b < a`, so that CSE finds equal guards. Upstream's folder
/// keeps a constant on the right.
static LogicalResult orderOperands(arith::CmpIOp compare,
                                   PatternRewriter &rewriter) {
  for (auto [greater, less] : {std::pair(Predicate::sgt, Predicate::slt),
                               std::pair(Predicate::sge, Predicate::sle),
                               std::pair(Predicate::ugt, Predicate::ult),
                               std::pair(Predicate::uge, Predicate::ule)}) {
    if (compare.getPredicate() == greater && !getConstant(compare.getRhs())) {
      rewriter.replaceOpWithNewOp<arith::CmpIOp>(
          compare, less, compare.getRhs(), compare.getLhs());
      return success();
    }
  }
  return failure();
}

/// Drops a choice of an undefined value, and turns the choices that `and`, `or`
/// and early exits leave into the logic that the analysis of guards reads.
static LogicalResult simplifyChoice(arith::SelectOp choice,
                                    PatternRewriter &rewriter) {
  Emitter b(choice.getLoc(), rewriter);
  for (bool side : {false, true}) {
    Value own = side ? choice.getTrueValue() : choice.getFalseValue();
    Value result = side ? choice.getFalseValue() : choice.getTrueValue();
    if (std::optional<int64_t> truth = getConstant(own);
        truth && own.getType().isInteger(1)) {
      Value test = choice.getCondition();
      if (side != (*truth != 0))
        test = b.bitNot(test);
      result = *truth ? b.bitOr(test, result) : b.bitAnd(test, result);
    } else if (!own.getDefiningOp<UndefOp>()) {
      continue;
    }
    rewriter.replaceOp(choice, result);
    return success();
  }
  return failure();
}

/// Lets loads, stores and atomics name the pipeline's array itself.
static LogicalResult bypassCast(memref::CastOp cast,
                                PatternRewriter &rewriter) {
  Value array = skipCasts(cast);
  bool found = false;
  if (isHostValue(array))
    rewriter.replaceUsesWithIf(cast, array, [&](OpOperand &use) {
      return isa<AccessOpInterface>(use.getOwner()) && (found = true);
    });
  return success(found);
}

FrozenRewritePatternSet getSimplifications(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add<FoldSafeOps>(context);
  patterns.add(dropRoundTrip).add(orderOperands).add(simplifyChoice);
  patterns.add(bypassCast);
  arith::XOrIOp::getCanonicalizationPatterns(patterns, context);
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  // A guard that has merged with an inner one does not meet its equals. And
  // upstream propagates a condition by climbing from its uses to its
  // definition, but a stage lies outside the pipeline whose values it uses.
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    StringRef name = pattern->getDebugName();
    return name.ends_with("CombineNestedIfs") ||
           name.ends_with("ConditionPropagation");
  });
  return patterns;
}

namespace {
/// Moves subscripts and guards to the front of the body, and keeps one of each.
/// There they serve all branches and launches, and do not separate equal
/// branches. Before an op leaves a branch, the conditions that the branch has
/// decided are replaced in it by constants.
class Hoister {
public:
  explicit Hoister(Block &body) : body(body) {}

  void visit(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      for (OpOperand &operand : op.getOpOperands()) {
        if (auto found = truths.find(operand.get()); found != truths.end()) {
          operand.set(Emitter(&op).i1(found->second));
          hoist(op.getPrevNode());
        }
      }
      for (Region &region : op.getRegions()) {
        SmallVector<Value> assumed;
        if (auto branch = dyn_cast<scf::IfOp>(op))
          assume(branch.getCondition(), region.getRegionNumber() == 0, assumed);
        for (Block &inner : region)
          visit(inner);
        for (Value condition : assumed)
          truths.erase(condition);
      }
      hoist(&op);
    }
  }

private:
  void assume(Value condition, bool truth, SmallVectorImpl<Value> &assumed) {
    constexpr size_t kMaxAssumed = 64;
    if (assumed.size() == kMaxAssumed || getConstant(condition) ||
        !truths.try_emplace(condition, truth).second)
      return;
    assumed.push_back(condition);
    Operation *op = condition.getDefiningOp();
    if (truth ? isa_and_nonnull<arith::AndIOp>(op)
              : isa_and_nonnull<arith::OrIOp>(op))
      for (Value operand : op->getOperands())
        assume(operand, truth, assumed);
  }

  void hoist(Operation *op) {
    if (!(isSafeToFold(op) || isa<arith::ConstantOp, UndefOp, ThreadIdOp,
                                  BlockIdOp, GlobalIdOp, GridDimOp>(op)) ||
        !llvm::all_of(op->getOperands(), [&](Value operand) {
          return hoisted.contains(operand) || isHostValue(operand);
        }))
      return;
    if (Operation *same = *computations.insert(op).first; same != op)
      return replaceOp(op, same->getResults());
    op->moveBefore(last ? last->getNextNode() : &body.front());
    hoisted.insert(op->getResult(0));
    last = op;
  }

  Block &body;
  Operation *last = nullptr;
  DenseSet<Value> hoisted;
  DenseSet<Operation *, SameComputation> computations;
  DenseMap<Value, bool> truths;
};
} // namespace

/// Also erases what is unused. Returns whether anything changed.
static bool applyPatterns(Block &body,
                          const FrozenRewritePatternSet &patterns) {
  SmallVector<Operation *> ops;
  body.walk([&](Operation *op) {
    if (isSafeToFold(op) || isa<scf::IfOp, memref::CastOp>(op) ||
        (op->getNumResults() != 0 && op->use_empty()))
      ops.push_back(op);
  });
  // The driver takes the last op first.
  std::ranges::reverse(ops);
  bool changed = false;
  (void)applyOpPatternsGreedily(
      ops, patterns,
      GreedyRewriteConfig().enableFolding(false).setScope(body.getParent()),
      &changed);
  return changed;
}

void simplify(Block &body, const FrozenRewritePatternSet &patterns,
              bool mayOverlap, bool withCse) {
  IRRewriter rewriter(body.getParentOp());
  DominanceInfo dominance;
  // A condition must be folded before the hoister can recognize it.
  applyPatterns(body, patterns);
  bool changed = true;
  for (int round = 0; changed && round < kMaxRounds; ++round) {
    Hoister(body).visit(body);
    changed = applyPatterns(body, patterns);
    changed |= forwardAccesses(body, mayOverlap);
    // CSE takes longer than the other steps together, so it waits for them.
    if (withCse && !changed)
      eliminateCommonSubExpressions(rewriter, dominance, body.getParentOp(),
                                    &changed);
  }
}

} // namespace sarek::fusion
