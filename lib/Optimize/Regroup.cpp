// Forms new blocks of a kernel's threads, along the digits of their ids.

#include "Digits.h"
#include "Steps.h"

namespace sarek {
#define GEN_PASS_DEF_REGROUPPASS
#include "sarek/Optimize/Passes.h.inc"

static std::string describe(const Digit &digit) {
  std::string text = "the id in " + stringifyEnum(digit.axis).str();
  if (digit.weight > 1)
    text += " / " + std::to_string(digit.weight);
  return text + " % " + std::to_string(digit.extent);
}

bool regroupGrid(KernelOp kernel, std::array<int32_t, 2> size, int64_t width) {
  std::optional<Arrangement> arrangement = arrangeGrid(kernel, width);
  if (!arrangement || size[0] * size[1] > kMaxBlockThreads) {
    explain(kernel) << "the threads are not regrouped: "
                    << (arrangement ? "the new block would be too large"
                                    : "they work together in their blocks, or "
                                      "the grid is not known");
    return false;
  }
  SmallVector<Digit> digits = arrangement->getDigits();
  DigitForm form(kernel, digits, /*isInBlock=*/false);
  SmallVector<Operation *> work = listWork(kernel);
  if (work.empty()) {
    form.replace({});
    return true;
  }

  Emitter b(work.front());
  b.setLoc(kernel.getLoc());
  std::array<int32_t, 3> grid{1, 1, 1};
  Values values;
  Value exists = b.i1(true);
  auto require = [&](Value value, int64_t bound) {
    exists = b.bitAnd(b.compare(Predicate::slt, value, bound), exists);
  };
  for (unsigned axis : {0, 1}) {
    int64_t extent = digits[axis].extent;
    grid[axis] = static_cast<int32_t>(llvm::divideCeil(extent, size[axis]));
    values.push_back(size[axis] == 1
                         ? b.id<BlockIdOp>(static_cast<Axis>(axis))
                         : b.id<GlobalIdOp>(static_cast<Axis>(axis)));
    if (extent % size[axis] != 0)
      require(values.back(), extent);
  }
  Value plane = b.id<BlockIdOp>(Axis::Z);
  for (const Digit &digit : arrangement->others) {
    values.push_back(arith::RemUIOp::create(b, plane, b.i32(digit.extent)));
    plane = arith::DivUIOp::create(b, plane, b.i32(digit.extent));
    grid[2] *= static_cast<int32_t>(digit.extent);
  }
  for (auto [number, threads] : llvm::enumerate(arrangement->threads)) {
    auto axis = static_cast<Axis>(number);
    int64_t covered = 1;
    for (const Digit &digit : digits)
      covered *= digit.axis == axis ? digit.extent : 1;
    if (covered > threads)
      require(DigitForm::join(b, digits, values, axis), threads);
  }
  b.setInsertionPointAfter(work.back());
  b.ifThen(exists, [&] { moveOps(b, work); });
  form.replace(values);
  setDispatchedBlock(kernel, {size[0], size[1], 1});
  setDispatchedGrid(kernel, grid);
  explain(kernel) << "the threads form new blocks of " << size[0] << " x "
                  << size[1] << ", whose x is " << describe(arrangement->lanes);
  cleanUp(kernel);
  return true;
}

bool foldBlockIntoRows(KernelOp kernel, int64_t width) {
  std::optional<Arrangement> arrangement = arrangeBlock(kernel, width);
  if (!arrangement)
    return false;
  DigitForm form(kernel, arrangement->getDigits(), /*isInBlock=*/true);
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  form.replace({b.id<ThreadIdOp>(Axis::X), b.id<ThreadIdOp>(Axis::Y)});
  auto lanes = static_cast<int32_t>(arrangement->lanes.extent);
  auto rows = static_cast<int32_t>(arrangement->rows.extent);
  setDispatchedBlock(kernel, {lanes, rows, 1});
  explain(kernel) << "the block runs as " << rows << " rows of " << lanes
                  << " threads";
  cleanUp(kernel);
  return true;
}

namespace {
struct RegroupPass : impl::RegroupPassBase<RegroupPass> {
  using RegroupPassBase::RegroupPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) || failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (isTiled(kernel))
      return markAllAnalysesPreserved();
    if (kernel->hasAttr(kUserBlockAttribute))
      return markAllAnalysesPreserved();
    if (plan->regroup[0] != 0 &&
        regroupGrid(kernel, plan->regroup, lanes ? lanes : kWarpSize))
      return;
    if (lanes <= 1 || !foldBlockIntoRows(kernel, lanes))
      markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace sarek
