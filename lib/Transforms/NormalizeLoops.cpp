// Leaves only `scf.for` loops that are signed, and whose counter cannot wrap.

#include "Control.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_NORMALIZELOOPSPASS
#include "sarek/Transforms/Passes.h.inc"

/// The most ops that one unrolled loop may hold.
static constexpr int64_t kMaxUnrolledOps = 1 << 14;

static Values cloneTrip(Emitter &b, scf::ForOp loop, Value counter,
                        ValueRange carried) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  mapping.map(loop.getRegionIterArgs(), carried);
  for (Operation &op : loop.getBody()->without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector<4>(loop.getYieldedValues(), [&](Value value) {
    return mapping.lookupOrDefault(value);
  });
}

/// Runs `factor` trips at a time, and then the rest. The count of trips is
/// unsigned, but the counters of both loops fit a signed number, unless
/// `factor` is one and the step less than three.
static void countTrips(scf::ForOp loop, int64_t factor) {
  Emitter b(loop);
  Value begin = loop.getLowerBound(), step = loop.getStep();
  Value zero = b.like(step, 0), one = b.like(step, 1);
  Predicate less = loop.getUnsignedCmp() ? Predicate::ult : Predicate::slt;
  Value positive = b.compare(less, zero, step);
  Value any = b.bitAnd(b.compare(less, begin, loop.getUpperBound()), positive);
  Value span = b.add(b.sub(loop.getUpperBound(), begin), -1);
  Value divisor = b.createOrFold<arith::SelectOp>(positive, step, one);
  Value trips = b.select(
      any, b.add(b.createOrFold<arith::DivUIOp>(span, divisor), one), zero);

  Value groups = b.createOrFold<arith::DivUIOp>(trips, b.like(step, factor));
  Value groupStep = b.mul(step, factor);
  Values results = b.forLoop(
      zero, groups, one, loop.getInitArgs(), [&](Value group, Values carried) {
        Value first = b.add(begin, b.mul(group, groupStep));
        for (int64_t i = 0; i < factor; ++i)
          carried = cloneTrip(b, loop, b.add(first, b.mul(step, i)), carried);
        return carried;
      });
  if (factor > 1) {
    Value first = b.add(begin, b.mul(groups, groupStep));
    results = b.forLoop(zero, b.sub(trips, b.mul(groups, factor)), one, results,
                        [&](Value i, ValueRange carried) {
                          return cloneTrip(
                              b, loop, b.add(first, b.mul(i, step)), carried);
                        });
  }
  loop.replaceAllUsesWith(results);
  loop.erase();
}

static int64_t getUnrollFactor(scf::ForOp loop) {
  auto hint =
      dyn_cast_or_null<IntegerAttr>(loop->removeAttr(SarekDialect::kUnroll));
  if (!hint)
    return 1;
  int64_t ops = 0;
  loop->walk([&](Operation *) { ++ops; });
  auto factor = static_cast<int64_t>(hint.getValue().getZExtValue());
  unsigned width = getBitWidth(loop.getStep().getType());
  if (factor * ops <= kMaxUnrolledOps && llvm::isIntN(width, factor))
    return factor;
  emitRemark(loop.getLoc(), "the loop is not unrolled: ")
      << factor << " copies are more than its counter or the limit of "
      << kMaxUnrolledOps << " ops allows";
  return 1;
}

static void normalize(scf::ForOp loop) {
  int64_t factor = getUnrollFactor(loop);
  int64_t step = getConstant(loop.getStep()).value_or(0);
  if (factor > 1)
    return countTrips(loop, factor);
  if (!loop.getUnsignedCmp() && step > 0) {
    std::optional<int64_t> end = getConstant(loop.getUpperBound());
    int64_t highest = llvm::maxIntN(getBitWidth(loop.getStep().getType()));
    if (step == 1 || (end && *end <= highest - step))
      return;
  }
  if (step > 2)
    countTrips(loop, 1);
  else
    convertToWhile(loop);
}

namespace {
struct NormalizeLoopsPass : impl::NormalizeLoopsPassBase<NormalizeLoopsPass> {
  void runOnOperation() override { getOperation().walk(normalize); }
};
} // namespace

} // namespace sarek
