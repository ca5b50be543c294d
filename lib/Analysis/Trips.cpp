// Counts the trips of loops from the ranges of their integers.

#include "sarek/Analysis/Trips.h"

namespace sarek {

static constexpr int64_t kMaxAbstractTrips = 64;
static constexpr StringLiteral kCold = "cold";

std::optional<Trips> boundTrips(scf::ForOp loop, Ranges &ranges) {
  int64_t step = ranges.getSingle(loop.getStep()).value_or(0);
  llvm::ConstantRange begin = ranges.get(loop.getLowerBound());
  llvm::ConstantRange end = ranges.get(loop.getUpperBound());
  if (step <= 0 || begin.getBitWidth() < 32 ||
      (loop.getUnsignedCmp() &&
       !(begin.isAllNonNegative() && end.isAllNonNegative())))
    return std::nullopt;
  // The distance between the bounds may be known better than either bound.
  llvm::ConstantRange span = IndexAnalysis(ranges).getDifference(
      loop.getUpperBound(), loop.getLowerBound());
  auto count = [&](const APInt &distance) {
    return distance.isStrictlyPositive()
               ? (distance - 1).udiv(step).getLimitedValue(1U << 31) + 1
               : 0;
  };
  uint64_t most = count(span.getSignedMax());
  if (!llvm::isUInt<31>(most))
    return std::nullopt;
  return Trips{static_cast<int64_t>(count(span.getSignedMin())),
               static_cast<int64_t>(most)};
}

using State = SmallVector<std::optional<llvm::ConstantRange>>;

static State read(ValueRange values, Ranges &ranges) {
  State state;
  for (Value value : values)
    state.push_back(isa<IntegerType>(value.getType())
                        ? std::optional(ranges.get(value))
                        : std::nullopt);
  return state;
}

static void assume(ValueRange values, const State &state, Ranges &ranges) {
  for (auto [value, range] : llvm::zip(values, state))
    if (range)
      ranges.assume(value, *range);
}

static std::optional<int64_t> runAbstractly(scf::WhileOp loop, Ranges &outer) {
  State state = read(loop.getInits(), outer);
  scf::ConditionOp test = loop.getConditionOp();
  for (int64_t trips = 0; trips <= kMaxAbstractTrips; ++trips) {
    Ranges ranges(outer, loop);
    assume(loop.getBeforeArguments(), state, ranges);
    std::optional<int64_t> goesOn = ranges.getSingle(test.getCondition());
    if (!goesOn)
      break;
    if (*goesOn == 0)
      return trips;
    assume(loop.getAfterArguments(), read(test.getArgs(), ranges), ranges);
    state = read(loop.getYieldOp().getOperands(), ranges);
  }
  return std::nullopt;
}

std::optional<int64_t> countTrips(Operation *loop, Ranges &ranges) {
  if (auto open = dyn_cast<scf::WhileOp>(loop))
    return runAbstractly(open, ranges);
  std::optional<Trips> trips = boundTrips(cast<scf::ForOp>(loop), ranges);
  if (trips && trips->fewest == trips->most)
    return trips->most;
  return std::nullopt;
}

bool countsBits(scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto test = condition.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != Predicate::ne ||
      getConstant(test.getRhs()) != 0)
    return false;
  auto rest = dyn_cast<BlockArgument>(test.getLhs());
  if (!rest || rest.getOwner() != loop.getBeforeBody())
    return false;
  auto shift = loop.getYieldOp()
                   .getOperand(rest.getArgNumber())
                   .getDefiningOp<arith::ShRUIOp>();
  if (!shift || getConstant(shift.getRhs()) != 1)
    return false;
  auto shifted = dyn_cast<BlockArgument>(shift.getLhs());
  return shifted && shifted.getOwner() == loop.getAfterBody() &&
         condition.getArgs()[shifted.getArgNumber()] == rest;
}

bool endsSoon(Operation *loop, Ranges &ranges) {
  constexpr int64_t kMostTrips = 1 << 16;
  if (auto open = dyn_cast<scf::WhileOp>(loop))
    return countsBits(open) || countTrips(loop, ranges).has_value();
  std::optional<Trips> trips = boundTrips(cast<scf::ForOp>(loop), ranges);
  return trips && trips->most <= kMostTrips;
}

void markCold(Operation *loop) {
  loop->setAttr(kCold, UnitAttr::get(loop->getContext()));
}

bool isCold(Operation *loop) { return loop->hasAttr(kCold); }

bool isLikelyBranch(Operation *op) {
  return isa<scf::IfOp>(op) && op->getOperand(0).getDefiningOp<LikelyOp>();
}

} // namespace sarek
