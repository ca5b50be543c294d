// Gives the inner blocks of a grid a copy of the kernel without the guards,
// clamps and wrap-arounds that only its edges need.

#include "Simplify.h"
#include "Steps.h"
#include "mlir/IR/IRMapping.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {
#define GEN_PASS_DEF_SPLITINTERIORPASS
#include "sarek/Optimize/Passes.h.inc"

static constexpr int64_t kMaxOps = 6000;
/// A copy must save this much in each thread. A comparison counts 1, and a
/// clamp or a division, which may turn a load into a gather, counts more.
static constexpr double kMinSaving = 8, kClampSaving = 4;

/// Whether the ranges alone tell which way `op` goes, or that the load which it
/// guards needs no guard.
static bool isDecided(Operation *op, Ranges &ranges) {
  if (LoadOp load = findLoneLoad(op))
    return isAlwaysInside(load, ranges);
  if (isa<arith::CmpIOp>(op))
    return ranges.getSingle(op->getResult(0)).has_value();
  llvm::ConstantRange a = ranges.get(op->getOperand(0));
  llvm::ConstantRange b = ranges.get(op->getOperand(1));
  if (isClamp(op))
    return a.getSignedMax().sle(b.getSignedMin()) ||
           b.getSignedMax().sle(a.getSignedMin());
  int64_t divisor = matchDivision(op)->divisor;
  return a.isAllNonNegative() &&
         a.getUnsignedMin().udiv(divisor) == a.getUnsignedMax().udiv(divisor);
}

static void unguard(scf::IfOp guard) {
  Emitter b(guard);
  Value loaded = inlineBlock(b, *guard.thenBlock()).front();
  replaceOp(guard, b.select(guard.getCondition(), loaded,
                            guard.elseYield().getOperand(0)));
}

namespace {

class Interior {
public:
  /// With `isSimd`, what all lanes of a vector do alike costs next to nothing,
  /// unless it must be saved across a barrier.
  Interior(KernelOp kernel, bool isSimd)
      : kernel(kernel), grid(*getSizes(kernel, kGridAttribute)) {
    Ranges ranges(kernel);
    Uniformity uniformity(kernel);
    DenseSet<Value> invariant = findInvariantBuffers(kernel);
    isSimd &= !containsOp<BarrierOp>(kernel);
    forEachUsualOp(kernel, ranges, [&](Operation *op, double weight) {
      std::optional<Division> division = matchDivision(op);
      bool wraps = division && division->part == Division::Remainder &&
                   division->divisor != 0;
      LoadOp load = findLoneLoad(op);
      bool isTest = load ? invariant.contains(load.getBuffer())
                         : (isa<arith::CmpIOp>(op) || isClamp(op) || wraps) &&
                               getIntegerWidth(op->getOperand(0)) >= 32;
      Ids ids = uniformity.getIds(load ? load : op);
      if (isTest && (ids & kBlockIds) != 0 &&
          (!isSimd || (ids & kThreadX) != 0) && !isDecided(op, ranges))
        open.emplace_back(op,
                          weight * (isa<arith::CmpIOp>(op) ? 1 : kClampSaving));
    });
    for (auto [ends, size] : llvm::zip(box, grid))
      ends = {0, size - 1};
  }

  /// Returns whether a copy is worth its code.
  bool find() {
    if (open.empty())
      return false;
    // What the middle block of an axis decides, most of that axis should.
    for (size_t axis = 0; axis < 3; ++axis) {
      Ranges::Box whole = box;
      box[axis] = {grid[axis] / 2, grid[axis] / 2};
      SmallVector<Operation *> wanted = listDecided(box);
      llvm::erase_if(wanted, [&](Operation *op) {
        return !staysDecided(op, axis, grid[axis] / 3) ||
               !staysDecided(op, axis, grid[axis] - 1 - grid[axis] / 3);
      });
      for (size_t side : {0, 1})
        extend(axis, side, whole[axis][side], wanted);
      if (2 * (box[axis][1] - box[axis][0] + 1) < grid[axis])
        box = whole;
    }
    Ranges ranges = getRanges(box);
    double saving = 0;
    for (auto [op, weight] : open)
      saving += isDecided(op, ranges) ? weight : 0;
    return saving >= kMinSaving;
  }

  void split() {
    SmallVector<Operation *> work = listWork(kernel);
    Emitter b(kernel);
    b.setInsertionPointAfter(work.back());
    Value isInside = b.i1(true);
    for (auto [axis, ends] : llvm::enumerate(box)) {
      Value id = b.id<BlockIdOp>(static_cast<Axis>(axis));
      if (ends[1] - ends[0] + 1 < grid[axis])
        isInside = b.bitAnd(
            b.compare(Predicate::ule, b.add(id, -ends[0]), ends[1] - ends[0]),
            isInside);
    }
    IRMapping mapping;
    SmallVector<Operation *> decided = listDecided(box);
    b.ifElse(
        LikelyOp::create(b, isInside),
        [&] {
          for (Operation *op : work)
            b.clone(*op, mapping);
          return Values();
        },
        [&] {
          moveOps(b, work);
          return Values();
        });
    auto branch = cast<scf::IfOp>(*std::prev(b.getInsertionPoint()));
    for (Operation *op : decided)
      if (findLoneLoad(op))
        unguard(cast<scf::IfOp>(mapping.lookup(op)));
    Ranges ranges = getRanges(box);
    foldRanges(*branch.thenBlock(), ranges, Unrolling::None);
    explain(kernel) << "blocks " << box[0][0] << " to " << box[0][1]
                    << " in x, and " << box[1][0] << " to " << box[1][1]
                    << " in y, run without the tests that the edges need";
  }

private:
  Ranges getRanges(const Ranges::Box &blocks) const {
    Ranges ranges(kernel);
    ranges.assumeBlocks(blocks);
    return ranges;
  }

  SmallVector<Operation *> listDecided(const Ranges::Box &blocks) const {
    Ranges ranges = getRanges(blocks);
    SmallVector<Operation *> decided;
    for (Operation *op : llvm::make_first_range(open))
      if (isDecided(op, ranges))
        decided.push_back(op);
    return decided;
  }

  /// Whether `op` is still decided if the box reaches to the block `end`.
  bool staysDecided(Operation *op, size_t axis, int64_t end) const {
    Ranges::Box wider = box;
    wider[axis] = {std::min(box[axis][0], end), std::max(box[axis][1], end)};
    Ranges ranges = getRanges(wider);
    return isDecided(op, ranges);
  }

  /// Moves one side of the box towards `limit`, as far as `wanted` allows.
  void extend(size_t axis, size_t side, int64_t limit,
              ArrayRef<Operation *> wanted) {
    int64_t &end = box[axis][side], direction = side == 0 ? -1 : 1;
    for (auto step =
             static_cast<int64_t>(llvm::bit_floor<uint64_t>(grid[axis]));
         step > 0; step /= 2) {
      if (step > std::abs(limit - end))
        continue;
      end += direction * step;
      Ranges ranges = getRanges(box);
      if (!llvm::all_of(wanted,
                        [&](Operation *op) { return isDecided(op, ranges); }))
        end -= direction * step;
    }
  }

  KernelOp kernel;
  std::array<int32_t, 3> grid;
  /// The ops that the whole grid leaves undecided, and what each costs.
  SmallVector<std::pair<Operation *, double>> open;
  Ranges::Box box{};
};

struct SplitInteriorPass : impl::SplitInteriorPassBase<SplitInteriorPass> {
  using SplitInteriorPassBase::SplitInteriorPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel))
      return markAllAnalysesPreserved();
    if (!kernel.getBlock() || !getSizes(kernel, kGridAttribute) ||
        countOps(kernel) > kMaxOps || containsOp<NativeOp>(kernel) ||
        (!barriers && containsOp(kernel, synchronizes)))
      return markAllAnalysesPreserved();
    Interior interior(kernel, simd);
    if (!interior.find() || !OpBudget(kernel).tryToCopy(kernel, 1))
      return markAllAnalysesPreserved();
    interior.split();
    cleanUp(kernel);
  }
};

} // namespace
} // namespace sarek
