// Takes a lowering of tiles through branches and loops.

#include "sarek/Tiles/Rewriter.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Rewriting.h"
#include "sarek/Optimize/Recompute.h"

namespace sarek::tiles {

SmallVector<Value, 2> getReceivers(OpOperand &operand) {
  Operation *op = operand.getOwner();
  unsigned position = operand.getOperandNumber();
  if (auto test = dyn_cast<scf::ConditionOp>(op))
    return {test.getParentOp().getAfterArguments()[position - 1],
            test.getParentOp().getResult(position - 1)};
  if (isa<scf::YieldOp>(op))
    op = op->getParentOp();
  else if (auto loop = dyn_cast<scf::ForOp>(op))
    position -= loop.getNumControlOperands();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getRegionIterArg(position), loop.getResult(position)};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getBeforeArguments()[position]};
  if (isa<scf::IfOp>(op))
    return {op->getResult(position)};
  return {};
}

bool isZeroNumber(Value number) {
  return matchPattern(number, m_Zero()) ||
         matchPattern(number, m_PosZeroFloat());
}

bool isZero(Value tile) {
  auto map = tile.getDefiningOp<TileMapOp>();
  return map && isZeroNumber(map.getBody()->back().getOperand(0));
}

Clipped::Clipped(Emitter &b, Value start, Value size, int64_t length) {
  auto clamp = [&](Value number, Value low, Value high) {
    return b.createOrFold<arith::MinSIOp>(
        b.createOrFold<arith::MaxSIOp>(number, low), high);
  };
  Value zero = b.i64(0), extent = b.i64(length);
  origin = clamp(start, b.i64(-length), size);
  begin = clamp(b.sub(zero, origin), zero, extent);
  end = clamp(b.sub(size, origin), begin, extent);
}

DenseMap<Operation *, std::pair<int64_t, int64_t>> findSpans(Operation *root) {
  DenseMap<Operation *, std::pair<int64_t, int64_t>> spans;
  int64_t position = 0;
  root->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = ++position;
    spans[op].second = position;
  });
  return spans;
}

/// The check of a view leaves branches, which could not be repeated for another
/// trip of the loop.
static void hoistInvariants(scf::ForOp loop) {
  auto isUnfit = [](Operation *op) {
    return llvm::any_of(op->getResults(), isTile) ||
           !(isHarmless(op) || isa<scf::IfOp>(op));
  };
  moveLoopInvariantCode(
      &loop.getRegion(),
      [&](Value value, Region *) { return isDefinedOutside(value, loop); },
      [&](Operation *op, Region *) { return !containsOp(op, isUnfit); },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
}

void normalizeTiles(Operation *function) {
  for (scf::ForOp loop : collectOps<scf::ForOp>(function))
    if (!loop.getOps<TileReadOp>().empty() && !containsOp<CheckOp>(loop))
      hoistInvariants(loop);
  rewriteOps(function, [](Emitter &b, Operation *op) -> Replacement {
    auto choice = dyn_cast<arith::SelectOp>(op);
    if (!choice || !isTile(choice))
      return std::nullopt;
    return b.ifElse(
        choice.getCondition(), [&] { return Values{choice.getTrueValue()}; },
        [&] { return Values{choice.getFalseValue()}; });
  });
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isTileOp(op) && op->getNumResults() != 0 && op->use_empty())
      op->erase();
  });
}

void TileRewriter::passParts(Operation *op) {
  Values parts;
  b.moveTo(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isTile(operand.get()))
      parts.append(getParts(operand.get(), getReceivers(operand).front()));
  op->insertOperands(op->getNumOperands(), parts);
}

void TileRewriter::visitControl(Operation *op) {
  passParts(op);
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    Block &block = region.front();
    b.setInsertionPointToStart(&block);
    for (Value argument : Values(block.getArguments())) {
      if (!isTile(argument))
        continue;
      Values parts;
      for (Type type : getPartTypes(argument))
        parts.push_back(block.addArgument(type, argument.getLoc()));
      bindParts(argument, parts);
    }
    visit(block);
    passParts(block.getTerminator());
  }
  SmallVector<Type> types;
  SmallVector<std::pair<unsigned, size_t>> counts;
  for (OpResult result : op->getResults())
    if (isTile(result)) {
      SmallVector<Type> own = getPartTypes(result);
      counts.emplace_back(result.getResultNumber(), own.size());
      types.append(own);
    }
  if (!types.empty())
    op = addResults(op, types);
  b.setInsertionPointAfter(op);
  ValueRange parts = op->getResults().take_back(types.size());
  for (auto [position, count] : counts) {
    bindParts(op->getResult(position), parts.take_front(count));
    parts = parts.drop_front(count);
  }
  carriers.push_back(op);
  leave(op);
}

void TileRewriter::visit(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    b.moveTo(op);
    enter(op);
    b.moveTo(op);
    if (isa<scf::IfOp, scf::ForOp, scf::WhileOp>(op)) {
      visitControl(op);
    } else if (isTileOp(op) || llvm::any_of(op->getResults(), isTile)) {
      lower(op);
      lowered.push_back(op);
      b.setInsertionPointAfter(op);
      leave(op);
    }
  }
}

static llvm::BitVector findTiles(ValueRange values) {
  llvm::BitVector tiles;
  for (Value value : values)
    tiles.push_back(isTile(value));
  return tiles;
}

void TileRewriter::run() {
  visit(function->getRegion(0).front());
  for (Operation *op : carriers) {
    op->eraseOperands(findTiles(op->getOperands()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        block.back().eraseOperands(findTiles(block.back().getOperands()));
  }
  for (Operation *op : llvm::reverse(lowered))
    op->erase();
  IRRewriter rewriter(function);
  for (Operation *op : carriers) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        block.eraseArguments(findTiles(block.getArguments()));
    if (llvm::BitVector tiles = findTiles(op->getResults()); tiles.any())
      rewriter.eraseOpResults(op, tiles);
  }
}

} // namespace sarek::tiles
