// Leaves only `scf.for` loops that are signed, and whose counter cannot wrap.

#include "sarek/Analysis/Counters.h"
#include "sarek/Analysis/Trips.h"
#include "sarek/Dialect/CoreForm.h"
#include "sarek/Dialect/Layout.h"
#include "sarek/Dialect/OpBudget.h"
#include "sarek/Dialect/Statistic.h"
#include "sarek/Transforms/Passes.h"

namespace sarek {
#define GEN_PASS_DEF_NORMALIZELOOPSPASS
#include "sarek/Transforms/Passes.h.inc"

/// The most ops that one unrolled loop may hold.
static constexpr int64_t kMaxUnrolledOps = 1 << 14;

/// How often a GPU's short loops are unrolled, and what counts as short.
static constexpr int64_t kShortFactor = 4;
static constexpr size_t kMaxShortOps = 20, kCheckOps = 10;

static Values cloneTrips(Emitter &b, scf::ForOp loop, Value first,
                         Values carried, int64_t count) {
  for (int64_t trip = 0; trip < count; ++trip) {
    Values arguments{b.add(first, b.mul(loop.getStep(), trip))};
    arguments.append(carried);
    carried = cloneBlock(b, *loop.getBody(), arguments);
  }
  return carried;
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
      zero, groups, one, loop.getInitArgs(),
      [&](Value group, ValueRange carried) {
        return cloneTrips(b, loop, b.add(begin, b.mul(group, groupStep)),
                          carried, factor);
      });
  Value first = b.add(begin, b.mul(groups, groupStep));
  Value rest = b.sub(trips, b.mul(groups, factor));
  if (factor > kShortFactor) {
    results =
        b.forLoop(zero, rest, one, results, [&](Value i, ValueRange carried) {
          return cloneTrips(b, loop, b.add(first, b.mul(i, step)), carried, 1);
        });
  } else {
    // Two trips and then one, so that their loads are in flight together too.
    for (int64_t count = factor > 2 ? 2 : factor - 1; count > 0; --count) {
      Value taken = b.bitAnd(rest, b.like(rest, count));
      results = b.ifElse(
          b.compare(Predicate::ne, taken, 0),
          [&] { return cloneTrips(b, loop, first, results, count); },
          [&] { return results; });
      first = b.add(first, b.mul(taken, step));
    }
  }
  replaceOp(loop, results);
}

static bool isLoadOrArithmetic(Operation &op) {
  return isa<LoadOp>(op) || (isMemoryEffectFree(&op) &&
                             op.getNumRegions() == 0 && !isa<MathOp>(op));
}

/// A loop of a few loads and a little arithmetic, whose trips are not known. A
/// load may have a check, whose ops do not count.
static bool isShort(scf::ForOp loop) {
  Block &body = *loop.getBody();
  size_t checks = 0;
  auto isFit = [&](Operation &op) {
    return isa<scf::IfOp>(op)
               ? ++checks &&
                     llvm::all_of(
                         op.getRegions(),
                         [](Region &side) {
                           return side.empty() ||
                                  (side.front().getOperations().size() <= 3 &&
                                   llvm::all_of(side.front(),
                                                isLoadOrArithmetic));
                         })
               : isLoadOrArithmetic(op);
  };
  return getConstant(loop.getStep()) && !getConstant(loop.getUpperBound()) &&
         getBitWidth(loop.getStep().getType()) >= 32 && !isCold(loop) &&
         !body.getOps<LoadOp>().empty() && llvm::all_of(body, isFit) &&
         body.getOperations().size() <= kMaxShortOps + checks * kCheckOps;
}

static int64_t getUnrollFactor(scf::ForOp loop, bool unrollShort,
                               OpBudget &budget) {
  auto hint =
      dyn_cast_or_null<IntegerAttr>(loop->removeAttr(SarekDialect::kUnroll));
  if (!hint)
    return unrollShort && isShort(loop) && budget.tryToCopy(loop, kShortFactor)
               ? kShortFactor
               : 1;
  auto factor = static_cast<int64_t>(hint.getValue().getZExtValue());
  unsigned width = getBitWidth(loop.getStep().getType());
  if (factor * countOps(loop) > kMaxUnrolledOps || !llvm::isIntN(width, factor))
    emitRemark(loop.getLoc(), "the loop is not unrolled: ")
        << factor << " copies are more than its counter or the limit of "
        << kMaxUnrolledOps << " ops allows";
  else if (factor > 1 && !budget.tryToCopy(loop, factor))
    emitRemark(
        loop.getLoc(),
        "the loop is not unrolled: the kernel would be too near the limit of ")
        << kOpBudget << " ops";
  else
    return factor;
  return 1;
}

static void normalize(scf::ForOp loop, int64_t factor) {
  int64_t step = getConstant(loop.getStep()).value_or(0);
  if (factor > 1)
    return countTrips(loop, factor);
  if (!loop.getUnsignedCmp() && step > 0) {
    std::optional<int64_t> end = getConstant(loop.getUpperBound());
    unsigned width = getBitWidth(loop.getStep().getType());
    if (step == 1 || (end && *end <= llvm::maxIntN(width) - step &&
                      (width < 32 || !isHugeStep(APInt(width, step)))))
      return;
  }
  // NVIDIA's compilers miscount a loop whose counter takes huge steps, and an
  // unsigned one that large has been hidden from folding.
  auto hidden = loop.getStep().getDefiningOp<AssumeUniformOp>();
  bool isHuge = loop.getUnsignedCmp() && hidden &&
                getConstant(hidden.getValue()).value_or(0) < 0 &&
                getBitWidth(hidden.getType()) >= 32;
  if (step > 2 || isHuge)
    countTrips(loop, 1);
  else
    convertToWhile(loop);
}

namespace {
struct NormalizeLoopsPass : impl::NormalizeLoopsPassBase<NormalizeLoopsPass> {
  using NormalizeLoopsPassBase::NormalizeLoopsPassBase;

  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    OpBudget budget(getOperation());
    getOperation().walk([&](scf::ForOp loop) {
      int64_t factor = getUnrollFactor(loop, unrollShort, budget);
      unrolledLoops += factor > 1;
      normalize(loop, factor);
    });
  }
};
} // namespace

} // namespace sarek
