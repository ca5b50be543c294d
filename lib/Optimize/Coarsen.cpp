// Lets one thread do the work of several.

#include "Coarsening.h"
#include "sarek/Dialect/OpQueries.h"

namespace sarek {
#define GEN_PASS_DEF_COARSENPASS
#include "sarek/Optimize/Passes.h.inc"

/// The most ops, and bytes of local arrays, of a coarsened kernel.
static constexpr int64_t kMaxOps = 1 << 15;
static constexpr int64_t kMaxLocalBytes = 1 << 13;
/// An op on SIMD lanes may become an instruction for each lane.
static constexpr int64_t kMaxSimdOps = 6000;

int64_t getSharedBytes(KernelOp kernel, const Plan &plan,
                       const Uniformity &uniformity) {
  int64_t bytes = 0;
  kernel.walk([&](SharedOp array) {
    bytes += getSharedBytes(array) * plan.getSides() *
             countCopies(plan, uniformity.getIds(array.getResult()));
  });
  return bytes;
}

int32_t getInterleaving(SharedOp array, const Plan &plan,
                        const Uniformity &uniformity) {
  int64_t bytes = getElementBytes(array);
  Ids joined = getJoinedIds(plan) & kBlockIds;
  // Otherwise the copies are accessed one by one, and would meet in the banks.
  bool sameIndices = llvm::all_of(array->getUsers(), [&](Operation *user) {
    return !isa<AtomicOp>(user) &&
           (uniformity.getIds(getIndexOperand(user).get()) & joined) == 0;
  });
  if (plan.getSides() > 1 || bytes < 4 || !sameIndices)
    return 1;
  return std::min(countCopies(plan, uniformity.getIds(array.getResult())),
                  static_cast<int32_t>(kWideBytes / bytes));
}

std::string findMisfit(KernelOp kernel, const Plan &plan,
                       const Uniformity &uniformity, int64_t sharedLimit) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  Ids joined = getJoinedIds(plan);
  if (!block)
    return "the block is not known";
  if ((*block)[0] % (plan.threads[0] * plan.neighbours[0]) != 0 ||
      (*block)[1] % (plan.threads[1] * plan.neighbours[1]) != 0)
    return "its factors do not divide the block";
  if (containsOp<NativeOp>(kernel))
    return "a native intrinsic may read the ids";
  if ((joined & kThreadIds) != 0 && containsOp(kernel, dependsOnWarps))
    return "warp ops need each thread in its own lane";
  if (containsOp(kernel, [&](Operation *op) {
        return isa<BarrierOp>(op) && (uniformity.getControl(op) & joined) != 0;
      }))
    return "the joined threads may not reach the same barriers";
  if (int64_t bytes = getSharedBytes(kernel, plan, uniformity);
      bytes > sharedLimit)
    return llvm::formatv("it needs {0} bytes of shared memory, of {1}", bytes,
                         sharedLimit);
  if (getLocalBytes(kernel) * plan.getCopies() > kMaxLocalBytes)
    return "the local arrays would be too large";
  if (countOps(kernel) * plan.getCopies() > kMaxOps ||
      !OpBudget(kernel).tryToCopy(kernel, plan.getCopies() - 1))
    return "the code would be too long";
  return "";
}

/// The kernel keeps seeing the user's grid. Returns its size on each axis where
/// the last dispatched block may reach past it.
static std::array<Value, 2> fixGrid(KernelOp kernel, const Plan &plan) {
  std::optional<std::array<int32_t, 3>> grid = getSizes(kernel, kGridAttribute);
  std::array<Value, 2> ends;
  Emitter b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  for (unsigned axis : {0, 1}) {
    int32_t merged = plan.getMergedBlocks(axis);
    if (merged == 1)
      continue;
    Value size =
        grid ? b.i32((*grid)[axis])
             : addSlot(kernel, b.getI32Type(), SlotKind::GridSize, axis);
    for (GridDimOp dim : collectOps<GridDimOp>(kernel))
      if (dim.getAxis() == static_cast<Axis>(axis))
        dim.replaceAllUsesWith(size);
    if (!grid || (*grid)[axis] % merged != 0)
      ends[axis] = size;
  }
  return ends;
}

static void describeDispatch(KernelOp kernel, const Plan &plan) {
  Builder b(kernel);
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  std::array<int32_t, 3> merged{plan.getMergedBlocks(0),
                                plan.getMergedBlocks(1), 1};
  kernel->setAttr(kMergedAttribute, b.getDenseI32ArrayAttr(merged));
  setDispatchedBlock(kernel, {block[0] / plan.threads[0],
                              block[1] / plan.threads[1], block[2]});
  if (auto grid = getSizes(kernel, kGridAttribute)) {
    for (auto [size, factor] : llvm::zip(*grid, merged))
      size = llvm::divideCeilSigned(size, factor);
    kernel->setAttr(kGridAttribute, b.getDenseI32ArrayAttr(*grid));
  }
}

/// Returns the reason if it fails. The kernel may be half changed by then.
static std::string coarsen(KernelOp kernel, const Plan &plan,
                           int64_t sharedLimit, bool isSimd) {
  if (isSimd && countOps(kernel) * plan.getCopies() > kMaxSimdOps)
    return "the code would be too long";
  Uniformity uniformity(kernel, getIdsOfArrays(plan));
  std::string misfit = findMisfit(kernel, plan, uniformity, sharedLimit);
  if (!misfit.empty())
    return misfit;
  if (std::array<Value, 2> ends = fixGrid(kernel, plan); ends[0] || ends[1]) {
    guardLastBlocks(kernel, ends, plan);
    uniformity = Uniformity(kernel, getIdsOfArrays(plan));
    if (misfit = findMisfit(kernel, plan, uniformity, sharedLimit);
        !misfit.empty())
      return misfit;
  }
  describeDispatch(kernel, plan);
  joinThreads(kernel, plan, uniformity, isSimd);
  return "";
}

namespace {
struct CoarsenPass : impl::CoarsenPassBase<CoarsenPass> {
  using CoarsenPassBase::CoarsenPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    FailureOr<Plan> plan = getPlan(kernel);
    if (failed(plan) || failed(requireCoreForm(kernel)))
      return signalPassFailure();
    if (plan->getCopies() == 1 || kernel->hasAttr(kMergedAttribute))
      return;
    OwningOpRef<KernelOp> copy = kernel.clone();
    std::string misfit = coarsen(*copy, *plan, sharedLimit, simd);
    if (!misfit.empty()) {
      explain(kernel) << "the plan '" << plan->str()
                      << "' is not followed: " << misfit;
      return;
    }
    ++coarsenedKernels;
    kernel->setAttrs(copy.get()->getAttrDictionary());
    kernel.getRegion().takeBody(copy->getRegion());
    mergeEqualOps(kernel);
    explain(kernel) << "each thread does the work of " << plan->getCopies()
                    << ", by the plan '" << plan->str() << "'";
  }
};
} // namespace

} // namespace sarek
