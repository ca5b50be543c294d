// Turns `if (c) { a; barrier; b }` into `if (c) a; barrier; if (c) b`.

#include "sarek/Dialect/Predication.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Dialect/WideAccess.h"

#include "mlir/IR/Matchers.h"

namespace sarek {

static Value getZero(Emitter &b, Type type) {
  Value zero = b.constant(getElementTypeOrSelf(type), 0);
  if (!isa<VectorType>(type))
    return zero;
  return vector::FromElementsOp::create(b, type,
                                        Values(countLanes(type), zero));
}

void guardOps(Emitter &b, ArrayRef<Operation *> run, Value active) {
  SmallVector<OpOperand *> laterUses = findLaterUses(run);
  SetVector<Value> results;
  for (OpOperand *use : laterUses)
    results.insert(use->get());
  Values guarded = b.ifElse(
      active,
      [&] {
        for (Operation *op : run)
          op->moveBefore(b.getBlock(), b.getInsertionPoint());
        return Values(results.getArrayRef());
      },
      [&] {
        Values zeros;
        for (Value result : results)
          zeros.push_back(getZero(b, result.getType()));
        return zeros;
      });
  IRMapping replacements;
  replacements.map(results, guarded);
  for (OpOperand *use : laterUses)
    use->set(replacements.lookup(use->get()));
}

namespace {
class Predicator {
public:
  explicit Predicator(const Predication &rules) : rules(rules) {}

  void predicateBlock(Block &block, Value active) {
    SmallVector<Operation *> run;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      bool meets = containsOp(&op, rules.isMeeting);
      if (!meets && &op != &block.back()) {
        run.push_back(&op);
        continue;
      }
      if (Emitter b(&op); !run.empty() && !matchPattern(active, m_One()))
        guardOps(b, run, active);
      run.clear();
      if (meets && op.getNumRegions() != 0)
        predicateChoice(&op, active);
    }
  }

private:
  void predicateChoice(Operation *op, Value active) {
    if (rules.mayStay && matchPattern(active, m_One()) && rules.mayStay(op)) {
      for (Region &region : op->getRegions())
        for (Block &block : region)
          predicateBlock(block, active);
      return;
    }
    if (auto counted = dyn_cast<scf::ForOp>(op))
      op = convertToWhile(counted);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      replaceOp(op, predicateBranch(branch, active));
    else if (rules.holdsForAny)
      replaceOp(op, predicateUnevenLoop(cast<scf::WhileOp>(op), active));
    else
      replaceOp(op, predicateLoop(cast<scf::WhileOp>(op), active));
  }

  /// Moves a region's code to where `b` stands, and gives what it yields.
  Values inlineRegion(Emitter &b, Region &region, ValueRange arguments,
                      Value active) {
    if (region.empty())
      return {};
    Block &block = region.front();
    for (auto [argument, value] : llvm::zip(block.getArguments(), arguments))
      argument.replaceAllUsesWith(value);
    predicateBlock(block, active);
    return inlineBlock(b, block);
  }

  Values predicateBranch(scf::IfOp op, Value active) {
    Emitter b(op);
    Value condition = op.getCondition();
    Values first =
        inlineRegion(b, op.getThenRegion(), {}, b.bitAnd(active, condition));
    Values second = inlineRegion(b, op.getElseRegion(), {},
                                 b.bitAnd(active, b.bitNot(condition)));
    for (auto [result, other] : llvm::zip_equal(first, second))
      result = b.select(condition, result, other);
    return first;
  }

  /// The test moves to the end, so the last trip passes idle through the body.
  Values predicateLoop(scf::WhileOp op, Value active) {
    Emitter b(op);
    unsigned count = op.getNumResults();
    Values results = b.whileLoop(
        op.getInits(),
        [&](ValueRange carried) {
          Values passed = inlineRegion(b, op.getBefore(), carried, active);
          passed[0] = b.bitAnd(active, passed[0]);
          passed.append(inlineRegion(b, op.getAfter(),
                                     ArrayRef(passed).drop_front(), passed[0]));
          return passed;
        },
        [&](ValueRange passed) { return Values(passed.drop_front(count)); });
    results.truncate(count);
    return results;
  }

  /// Carries whether the thread is still in the loop, and its results as of its
  /// last test.
  Values predicateUnevenLoop(scf::WhileOp op, Value active) {
    Emitter b(op);
    Values start{active};
    for (Type type : op.getResultTypes())
      start.push_back(getZero(b, type));
    size_t fixed = start.size();
    llvm::append_range(start, op.getInits());
    Values last = b.whileLoop(
        start,
        [&](ValueRange state) {
          Value inside = state.front();
          Values tested =
              inlineRegion(b, op.getBefore(), state.drop_front(fixed), inside);
          Value stays = b.bitAnd(inside, tested.front());
          Values out{rules.holdsForAny(b, stays), stays};
          for (size_t i = 1; i < fixed; ++i)
            out.push_back(b.select(inside, tested[i], state[i]));
          return out;
        },
        [&](ValueRange state) {
          Values next(state);
          next.append(inlineRegion(b, op.getAfter(), state.drop_front(),
                                   state.front()));
          return next;
        });
    return ValueRange(last).drop_front();
  }

  const Predication &rules;
};
} // namespace

void predicate(KernelOp kernel, const Predication &rules) {
  // A guard cannot yield a buffer, and would hide a constant.
  Block &body = *kernel.getBody();
  SmallVector<Operation *> unguarded;
  body.walk([&](Operation *op) {
    if (isa<arith::ConstantOp, ArrayOpInterface>(op))
      unguarded.push_back(op);
  });
  for (Operation *op : llvm::reverse(unguarded))
    if (op != &body.front())
      op->moveBefore(&body.front());
  Predicator(rules).predicateBlock(body, Emitter(&body.front()).i1(true));
}

} // namespace sarek
