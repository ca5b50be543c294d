// What the rewrites of counted loops share.

#include "Loops.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"

namespace sarek {

bool isLoop(Operation *op) { return isa<scf::ForOp, scf::WhileOp>(op); }

bool containsLoop(Region &region) {
  return llvm::any_of(region.getOps(),
                      [](Operation &op) { return containsOp(&op, isLoop); });
}

static void visitUsual(Operation *op, double weight, Ranges &ranges,
                       function_ref<void(Operation *, double)> visit) {
  constexpr double kUnknownTrips = 16;
  if (recordsFault(op) || isCold(op))
    return;
  visit(op, weight);
  if (isLoop(op)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    std::optional<Trips> trips = loop ? boundTrips(loop, ranges) : std::nullopt;
    weight *= trips && trips->most < 1 << 24
                  ? static_cast<double>(trips->fewest + trips->most) / 2
                  : kUnknownTrips;
  }
  for (Region &region : op->getRegions().drop_back(isLikelyBranch(op)))
    for (Operation &inner : region.getOps())
      visitUsual(&inner, weight, ranges, visit);
}

void forEachUsualOp(Operation *root, Ranges &ranges,
                    function_ref<void(Operation *, double)> visit) {
  visitUsual(root, 1, ranges, visit);
}

bool canGroupTrips(scf::ForOp loop, int64_t trips, Ranges &ranges) {
  std::optional<Trips> bounds = boundTrips(loop, ranges);
  return getConstant(loop.getStep()) == 1 && !loop.getUnsignedCmp() &&
         !isCold(loop) && getIntegerWidth(loop.getStep()) >= 32 &&
         ranges.get(loop.getLowerBound()).isAllNonNegative() &&
         (!bounds || bounds->most >= trips);
}

void groupTrips(Emitter &b, scf::ForOp loop, int64_t size,
                function_ref<Values(Value, ValueRange)> emitGroup) {
  Value begin = loop.getLowerBound();
  Value end = b.createOrFold<arith::MaxSIOp>(loop.getUpperBound(), begin);
  Value groups =
      b.createOrFold<arith::DivUIOp>(b.sub(end, begin), b.like(begin, size));
  Values results =
      b.forLoop(b.like(begin, 0), groups, b.like(begin, 1), loop.getInitArgs(),
                [&](Value group, ValueRange carried) {
                  return emitGroup(b.add(b.mul(group, size), begin), carried);
                });
  loop.setLowerBound(b.add(b.mul(groups, size), begin));
  loop.getInitArgsMutable().assign(results);
}

bool walksRow(LoadOp load, scf::ForOp loop, IndexAnalysis &indices,
              const Uniformity &uniformity) {
  int64_t unit = getAccessUnit(load);
  Variation index = uniformity.get(load.getIndex());
  return index.variesAlong(Axis::X) &&
         std::abs(index.stride.value_or(INT32_MAX)) > unit &&
         indices.getLowWord(load.getIndex())
                 .getCoefficient(Atom::of(Atom::Opaque, loop.getInductionVar()))
                 .getConstant() == unit;
}

} // namespace sarek
