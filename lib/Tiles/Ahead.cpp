// Finds the window that a load of a tile will have on another trip of its loop.

#include "sarek/Tiles/Ahead.h"
#include "sarek/Analysis/Buffers.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Optimize/Recompute.h"

namespace sarek::tiles {

scf::ForOp findCountedLoop(TileReadOp read) {
  auto loop = dyn_cast<scf::ForOp>(read->getParentOp());
  if (!loop || loop.getUnsignedCmp() ||
      loop.getStep().getType().getIntOrFloatBitWidth() < 32 ||
      getConstant(loop.getStep()).value_or(0) <= 0)
    return {};
  auto isGiven = [&](Value value) {
    return value == loop.getInductionVar() || isDefinedOutside(value, loop);
  };
  bool follows = llvm::all_of(read->getOperands(), [&](Value operand) {
    return canRecompute(operand, isGiven);
  });
  return follows ? loop : scf::ForOp();
}

static bool mayWrite(Operation &root, TileReadOp read) {
  return containsOp(&root, [&](Operation *op) {
    return writesBuffer(op) && mayAlias(getBuffer(op), read.getBuffer()) &&
           !isLog(getBuffer(op));
  });
}

bool mayBeWritten(TileReadOp read) {
  return mayWrite(*read->getParentOfType<KernelOp>(), read);
}

bool mayFollowWrite(TileReadOp read) {
  Block *body = read->getParentOfType<KernelOp>().getBody();
  Operation *last = body->findAncestorOpInBlock(*read);
  return std::any_of(body->begin(), std::next(last->getIterator()),
                     [&](Operation &op) { return mayWrite(op, read); });
}

Value countTrips(Emitter &b, scf::ForOp loop) {
  Value begin = loop.getLowerBound(), end = loop.getUpperBound();
  Value later = b.createOrFold<arith::DivUIOp>(b.add(b.sub(end, begin), -1),
                                               loop.getStep());
  return b.select(b.compare(Predicate::slt, begin, end), b.add(later, 1),
                  b.like(begin, 0));
}

Value getTrip(Emitter &b, scf::ForOp loop) {
  return b.createOrFold<arith::DivUIOp>(
      b.sub(loop.getInductionVar(), loop.getLowerBound()), loop.getStep());
}

std::pair<TileWindow, Value> findWindowOnTrip(Emitter &b, TileReadOp read,
                                              Value trip) {
  auto loop = cast<scf::ForOp>(read->getParentOp());
  IRMapping copies;
  copies.map(loop.getInductionVar(),
             b.add(loop.getLowerBound(), b.mul(trip, loop.getStep())));
  Values operands;
  for (Value operand : read->getOperands())
    operands.push_back(recompute(b, operand, copies, [&](Value value) {
      return isDefinedOutside(value, loop);
    }));
  return {TileWindow::of(operands), operands.back()};
}

} // namespace sarek::tiles
