// Turns `if (c) { a; barrier; b }` into `if (c) a; barrier; if (c) b`.

#include "Predication.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Emitter.h"
#include "sarek/Dialect/WideAccess.h"

#include "mlir/IR/Matchers.h"

namespace sarek::opencl {

/// Guarded code is slower, so a kernel with no more paths keeps its branches.
static constexpr int64_t kMaxPaths = 16;

static bool isChoice(Operation &op) {
  return op.getNumRegions() != 0 && containsOp<BarrierOp>(&op);
}

/// Stops counting once there are too many.
static int64_t countPaths(Region &region) {
  int64_t paths = 1;
  for (Operation &op : region.getOps()) {
    if (!isChoice(op))
      continue;
    int64_t first = countPaths(op.getRegion(0));
    int64_t second = isa<scf::ForOp>(op) ? 1 : countPaths(op.getRegion(1));
    paths *= isa<scf::WhileOp>(op) ? first * second : first + second;
    paths = std::min(paths, kMaxPaths + 1);
  }
  return paths;
}

static Value getZero(Emitter &b, Type type) {
  Value zero = b.constant(getElementTypeOrSelf(type), 0);
  if (!isa<VectorType>(type))
    return zero;
  return vector::FromElementsOp::create(b, type,
                                        Values(countLanes(type), zero));
}

static void moveOps(Emitter &b, Block::iterator begin, Block::iterator end) {
  b.getInsertionBlock()->getOperations().splice(
      b.getInsertionPoint(), end->getBlock()->getOperations(), begin, end);
}

/// Runs the ops from `begin` up to `end` only if `active`. Otherwise their
/// results are zero.
static void guardOps(Block::iterator begin, Block::iterator end, Value active) {
  if (begin == end || matchPattern(active, m_One()))
    return;
  Block *block = end->getBlock();
  SmallVector<OpOperand *> laterUses;
  SetVector<Value> results;
  for (Operation &op : llvm::make_range(begin, end))
    for (OpOperand &use : op.getUses())
      if (Operation *user = block->findAncestorOpInBlock(*use.getOwner());
          !user->isBeforeInBlock(&*end)) {
        laterUses.push_back(&use);
        results.insert(use.get());
      }
  Emitter b(&*end);
  Values guarded = b.ifElse(
      active,
      [&] {
        moveOps(b, begin, end);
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

static void predicateBlock(Block &block, Value active);

/// Moves a region's code to where `b` stands, and gives what it yields.
static Values inlineRegion(Emitter &b, Region &region, ValueRange arguments,
                           Value active) {
  if (region.empty())
    return {};
  Block &block = region.front();
  for (auto [argument, value] : llvm::zip(block.getArguments(), arguments))
    argument.replaceAllUsesWith(value);
  predicateBlock(block, active);
  moveOps(b, block.begin(), block.getTerminator()->getIterator());
  return block.getTerminator()->getOperands();
}

static Values predicateBranch(scf::IfOp op, Value active) {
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
static Values predicateLoop(scf::WhileOp op, Value active) {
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

static void predicateBlock(Block &block, Value active) {
  Block::iterator begin = block.begin();
  for (Operation &op : llvm::make_early_inc_range(block)) {
    bool isLast = &op == &block.back();
    if (!isLast && !containsOp<BarrierOp>(&op))
      continue;
    guardOps(begin, op.getIterator(), active);
    begin = std::next(op.getIterator());
    if (!isChoice(op))
      continue;
    auto branch = dyn_cast<scf::IfOp>(op);
    op.replaceAllUsesWith(branch
                              ? predicateBranch(branch, active)
                              : predicateLoop(cast<scf::WhileOp>(op), active));
    op.erase();
  }
}

void boundPathsOfBarriers(KernelOp kernel) {
  if (countPaths(kernel->getRegion(0)) <= kMaxPaths)
    return;
  for (scf::ForOp loop : collectOps<scf::ForOp>(kernel))
    if (isChoice(*loop))
      convertToWhile(loop);
  // A guard cannot yield a buffer, and would hide a constant.
  Block &body = *kernel.getBody();
  SmallVector<Operation *> unguarded;
  body.walk([&](Operation *op) {
    if (isa<arith::ConstantOp, LocalOp, SharedOp, TableOp>(op))
      unguarded.push_back(op);
  });
  for (Operation *op : llvm::reverse(unguarded))
    if (op != &body.front())
      op->moveBefore(&body.front());
  predicateBlock(body, Emitter(&body.front()).i1(true));
}

} // namespace sarek::opencl
