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

/// Drops a cast to 64 bits and back. Upstream's pattern would also drop one to
/// fewer bits and back.
static Value dropRoundTrip(arith::IndexCastOp cast) {
  auto inner = cast.getIn().getDefiningOp<arith::IndexCastOp>();
  if (!inner || inner.getIn().getType() != cast.getType() ||
      getIntegerWidth(inner) != 64)
    return {};
  return inner.getIn();
}

/// Writes `a > b` as `b < a`, so that equal guards meet. Upstream's folder
/// keeps a constant on the right.
static Value orderOperands(Emitter &b, arith::CmpIOp compare) {
  for (auto [greater, less] : {std::pair(Predicate::sgt, Predicate::slt),
                               std::pair(Predicate::sge, Predicate::sle),
                               std::pair(Predicate::ugt, Predicate::ult),
                               std::pair(Predicate::uge, Predicate::ule)})
    if (compare.getPredicate() == greater && !getConstant(compare.getRhs()))
      return b.compare(less, compare.getRhs(), compare.getLhs());
  return {};
}

/// Drops a choice of an undefined value, and turns the choices that `and`, `or`
/// and early exits leave into the logic that the analysis of guards reads.
static Value simplifyChoice(Emitter &b, arith::SelectOp choice) {
  for (bool side : {false, true}) {
    Value own = side ? choice.getTrueValue() : choice.getFalseValue();
    Value other = side ? choice.getFalseValue() : choice.getTrueValue();
    if (own.getDefiningOp<UndefOp>())
      return other;
    if (std::optional<int64_t> truth = getConstant(own);
        truth && own.getType().isInteger(1)) {
      Value test = choice.getCondition();
      if (side != (*truth != 0))
        test = b.bitNot(test);
      return *truth ? b.bitOr(test, other) : b.bitAnd(test, other);
    }
  }
  return {};
}

/// Returns whether `op` has been changed, or replaced by ops in front of it.
static bool fold(Operation *op) {
  if (!isSafeToFold(op))
    return false;
  Emitter b(op);
  Values results;
  if (failed(b.tryFold(op, results))) {
    Value simpler;
    if (auto cast = dyn_cast<arith::IndexCastOp>(op))
      simpler = dropRoundTrip(cast);
    else if (auto compare = dyn_cast<arith::CmpIOp>(op))
      simpler = orderOperands(b, compare);
    else if (auto choice = dyn_cast<arith::SelectOp>(op))
      simpler = simplifyChoice(b, choice);
    if (!simpler)
      return false;
    results = {simpler};
  }
  if (!results.empty())
    replaceOp(op, results);
  return true;
}

FrozenRewritePatternSet getSimplifications(MLIRContext *context) {
  RewritePatternSet patterns(context);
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
/// Folds subscripts and guards, moves them to the front of the body, and keeps
/// one of each. There they serve all branches and launches, and do not separate
/// equal branches. Before an op leaves a branch, the conditions that the branch
/// has decided are replaced in it by constants.
class Hoister {
public:
  explicit Hoister(Block &body) : body(body) {}

  void visit(Block &block) {
    for (Operation *op = &block.front(); op;) {
      simplifyOperands(op);
      Operation *before = op->getPrevNode();
      if (fold(op)) {
        op = before ? before->getNextNode() : &block.front();
        continue;
      }
      for (Region &region : op->getRegions()) {
        SmallVector<Value> assumed;
        if (auto branch = dyn_cast<scf::IfOp>(op))
          assume(branch.getCondition(), region.getRegionNumber() == 0, assumed);
        for (Block &inner : region)
          visit(inner);
        for (Value condition : assumed)
          truths.erase(condition);
      }
      hoist(std::exchange(op, op->getNextNode()));
    }
  }

private:
  void simplifyOperands(Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (auto found = truths.find(operand.get()); found != truths.end()) {
        operand.set(Emitter(op).i1(found->second));
        hoist(op->getPrevNode());
      }
      // Loads, stores and atomics name the pipeline's array itself.
      if (Value array = skipCasts(operand.get());
          array != operand.get() && isHostValue(array) && getBuffer(op))
        operand.set(array);
    }
  }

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

/// Whether one of the patterns could apply to `op`. Most bodies have no such
/// op, and starting the driver would take longer than all the other steps.
static bool mayMatch(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch)
    return isa<arith::XOrIOp>(op);
  return op->getNumResults() != 0 || getConstant(branch.getCondition()) ||
         isa_and_nonnull<scf::IfOp>(op->getPrevNode()) ||
         llvm::any_of(op->getRegions(), [](Region &side) {
           return llvm::hasSingleElement(side.getOps());
         });
}

/// Returns whether anything changed.
static bool applyPatterns(Block &body,
                          const FrozenRewritePatternSet &patterns) {
  SmallVector<Operation *> ops;
  body.walk([&](Operation *op) {
    if (mayMatch(op))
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
  bool changed = true;
  for (int round = 0; changed && round < kMaxRounds; ++round) {
    Hoister(body).visit(body);
    eraseUnused(body);
    changed = applyPatterns(body, patterns);
    changed |= forwardAccesses(body, mayOverlap);
    // CSE takes longer than the other steps together, so it waits for them.
    if (withCse && !changed)
      eliminateCommonSubExpressions(rewriter, dominance, body.getParentOp(),
                                    &changed);
  }
}

} // namespace sarek::fusion
