// Copies a row that a thread reads again and again into a local array.

#include "Steps.h"
#include "Support.h"
#include "sarek/Analysis/Trips.h"

namespace sarek {
#define GEN_PASS_DEF_STAGEROWSPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most bytes of local arrays that a thread may then have. A GPU must hold
/// them in registers.
static constexpr int64_t kMaxCpuBytes = 4096, kMaxGpuBytes = 512;
/// The fewest times that the row must be read.
static constexpr int64_t kMinReads = 4;

/// The outermost loop around `inner` that reads the same row in each trip, and
/// that surely gets to it.
static scf::ForOp findRepeatingLoop(LoadOp load, scf::ForOp inner,
                                    Ranges &ranges) {
  scf::ForOp found;
  int64_t reads = 1;
  for (auto outer = dyn_cast<scf::ForOp>(inner->getParentOp()); outer;
       outer = dyn_cast<scf::ForOp>(outer->getParentOp())) {
    std::optional<Trips> trips = boundTrips(outer, ranges);
    if (!trips || trips->fewest == 0 || containsOp<scf::WhileOp>(outer) ||
        !canRecompute(load.getIndex(), [&](Value value) {
          return value == inner.getInductionVar() ||
                 isDefinedOutside(value, outer);
        }))
      break;
    reads = std::min(reads * trips->fewest, kMinReads);
    found = outer;
  }
  return reads >= kMinReads ? found : nullptr;
}

bool stageRows(KernelOp kernel, bool isSimd) {
  if (!isSpecialized(kernel) || !containsOp<scf::ForOp>(kernel))
    return false;
  Ranges ranges(kernel);
  Uniformity uniformity(kernel);
  DenseSet<Value> invariant = findInvariantBuffers(kernel);
  int64_t room = (isSimd ? kMaxCpuBytes : kMaxGpuBytes) - getLocalBytes(kernel);
  SmallVector<std::pair<LoadOp, scf::ForOp>> staged;
  kernel.walk([&](LoadOp load) {
    auto inner = dyn_cast<scf::ForOp>(load->getParentOp());
    Variation index = uniformity.get(load.getIndex());
    if (!inner || isCold(inner) || !invariant.contains(load.getBuffer()) ||
        getAccessUnit(load) != 1 || !index.variesAlong(Axis::X) ||
        index.stride == 1 || getConstant(inner.getLowerBound()) != 0 ||
        getConstant(inner.getStep()) != 1)
      return;
    int64_t length = getConstant(inner.getUpperBound()).value_or(0);
    scf::ForOp outer = findRepeatingLoop(load, inner, ranges);
    if (!outer || length < 1 ||
        length > room / getElementBytes(load.getBuffer()))
      return;
    room -= length * getElementBytes(load.getBuffer());
    staged.emplace_back(load, outer);
  });

  for (auto [load, outer] : staged) {
    explain(load) << "each thread reads this row once, into a local array";
    auto inner = cast<scf::ForOp>(load->getParentOp());
    int64_t length = *getConstant(inner.getUpperBound());
    Emitter b(&kernel.getBody()->front());
    b.setLoc(load.getLoc());
    Value row = LocalOp::create(b, MemRefType::get(length, load.getType()));
    auto toIndex = [&](Value counter) {
      return b.resize(counter, b.getI64Type(), /*isSigned=*/true);
    };
    b.setInsertionPoint(outer);
    Value counter = inner.getInductionVar();
    b.forLoop(b.like(counter, 0), b.like(counter, length), b.like(counter, 1),
              {}, [&](Value position, ValueRange) {
                IRMapping mapping;
                mapping.map(counter, position);
                Value element = recompute(b, load, mapping, [&](Value value) {
                  return isDefinedOutside(value, outer);
                });
                b.store(element, row, toIndex(position));
                return Values();
              });
    b.setInsertionPoint(load);
    replaceOp(load, b.load(row, toIndex(counter)));
  }
  return !staged.empty();
}

namespace {
struct StageRowsPass : impl::StageRowsPassBase<StageRowsPass> {
  using StageRowsPassBase::StageRowsPassBase;

  void runOnOperation() override {
    if (failed(requireCoreForm(getOperation())))
      return signalPassFailure();
    if (isTiled(getOperation()))
      return markAllAnalysesPreserved();
    if (!stageRows(getOperation(), simd))
      markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace sarek
