// Rewrites `for i in range(global_id, n, threads)` as `if global_id < n`, so
// that maps in either style fuse alike.

#include "Stage.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sarek/Dialect/Rewriting.h"

namespace sarek::fusion {

static bool dependsOnThread(Value value, DenseSet<Value> &seen) {
  if (isHostValue(value) || !seen.insert(value).second)
    return false;
  Operation *op = value.getDefiningOp();
  return op->getNumRegions() != 0 || matchId(op) ||
         isa<GridDimOp, LocalOp, memref::AllocaOp>(op) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return dependsOnThread(operand, seen);
         });
}

/// Whether each trip sees only its counter, and its own element of what the
/// loop writes.
static bool hasIndependentTrips(const Stage &stage, scf::ForOp loop,
                                Subscripts &analysis) {
  Subscript counter = analysis.get(loop.getInductionVar());
  for (const auto &[array, use] : stage.arrays)
    for (const Access &access : use.accesses)
      if (use.written && !(access.isPlain() && loop->isAncestor(access.op) &&
                           llvm::is_contained(*access.subscripts, counter) &&
                           access.subscripts == use.accesses[0].subscripts))
        return false;
  llvm::SetVector<Value> used;
  getUsedValuesDefinedAbove(loop.getRegion(), used);
  // The end stays as a guard, in a launch whose ids have other ranges.
  used.insert(loop.getUpperBound());
  DenseSet<Value> seen;
  return llvm::none_of(
      used, [&](Value value) { return dependsOnThread(value, seen); });
}

void unrollGridLoop(Stage &stage, HostValues &host) {
  Shape &shape = stage.shape;
  auto loop =
      dyn_cast_or_null<scf::ForOp>(stage.getBody().back().getPrevNode());
  if (!loop || loop.getNumResults() != 0 || stage.needsBlock ||
      !shape.hasOneThread(1) || !shape.hasOneThread(2))
    return;
  Subscripts analysis(shape);
  Polynomial end = analysis.get(loop.getUpperBound()).polynomial;
  Polynomial threads =
      analysis.evaluate(shape.grid[0]) * Polynomial(shape.block[0]);
  std::optional<Atom> atom = end.getAtom();
  if (analysis.get(loop.getLowerBound()) !=
          Subscript{Polynomial(Atom{Atom::GlobalId})} ||
      analysis.get(loop.getStep()).polynomial != threads ||
      !(end.getConstant() || (atom && atom->kind == Atom::Parameter)) ||
      !hasIndependentTrips(stage, loop, analysis))
    return;

  Value count = host.compute(end);
  auto &conditions = stage.assumptions.conditions;
  conditions.insert(host.isWithin(count, std::numeric_limits<int32_t>::max()));
  conditions.insert(host.compute<arith::CmpIOp>(Predicate::ne, shape.grid[0],
                                                host.getIndex(0)));
  // The loop hid how small the block is.
  shape.block[0] = std::max<int64_t>(shape.block[0], 128);
  shape.grid[0] =
      host.compute<arith::CeilDivUIOp>(count, host.getIndex(shape.block[0]));
  shape.assumeValid(host, stage.assumptions);

  Emitter b(loop);
  Value limit = loop.getUpperBound();
  Value id = b.resize(b.id<GlobalIdOp>(Axis::X), limit.getType(), true);
  b.ifThen(b.compare(Predicate::slt, id, limit),
           [&] { cloneBlock(b, *loop.getBody(), id); });
  loop.erase();
  stage.update();
}

} // namespace sarek::fusion
