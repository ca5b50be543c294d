// Chooses the plans that are worth timing on a GPU.

#include "GpuCosts.h"
#include "GpuShapes.h"

namespace sarek {
#define GEN_PASS_DEF_RANKPLANSPASS
#include "sarek/Optimize/Passes.h.inc"

static constexpr size_t kMaxJoinings = 5;
static constexpr int32_t kMaxCopies = 32;

static std::array<int32_t *, 6> getFactors(Plan &plan) {
  return {&plan.blocks[0],  &plan.blocks[1],     &plan.threads[0],
          &plan.threads[1], &plan.neighbours[0], &plan.neighbours[1]};
}

/// Adds to `shape` each way of joining threads that may make sense.
static SmallVector<Plan> listJoinings(KernelOp kernel, const Plan &shape) {
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  std::optional<std::array<int32_t, 3>> grid = getSizes(kernel, kGridAttribute);
  int32_t inY = block[1] > 1 || (grid && (*grid)[1] > 1) ? 8 : 1;
  std::array<int32_t, 6> limits{8, inY, 8, inY, 4, std::min(inY, 4)};
  auto isSensible = [&](const Plan &plan) {
    int32_t threads =
        block[0] * block[1] * block[2] / (plan.threads[0] * plan.threads[1]);
    return plan.getCopies() <= kMaxCopies &&
           block[0] % (plan.threads[0] * plan.neighbours[0]) == 0 &&
           block[1] % (plan.threads[1] * plan.neighbours[1]) == 0 &&
           (plan.threads == Plan().threads || threads >= 64) &&
           (plan.threads[0] == 1 || block[0] / plan.threads[0] >= 32);
  };
  SmallVector<Plan> plans{shape};
  for (auto [field, limit] : llvm::enumerate(limits))
    for (Plan plan : llvm::to_vector(plans))
      for (int32_t &factor = *getFactors(plan)[field]; (factor *= 2) <= limit;)
        if (isSensible(plan))
          plans.push_back(plan);
  return plans;
}

/// The doublings and halvings from one plan to the other.
static int getDistance(Plan a, Plan b) {
  int distance = 0;
  for (auto [x, y] : llvm::zip(getFactors(a), getFactors(b)))
    distance += std::abs(std::ilogb(*x) - std::ilogb(*y));
  return distance;
}

/// The cost model's best ways of joining the threads of `kernel`, which has
/// been reshaped as `shape` says. The model is rough, so any two are at least
/// two doublings or halvings apart, and `shape` itself is always among them.
static SmallVector<Plan> rankJoinings(KernelOp kernel, const Plan &shape,
                                      int32_t multiprocessors,
                                      int64_t sharedLimit) {
  std::map<Ids, Uniformity> analyses;
  auto analyze = [&](const Plan &plan) -> const Uniformity & {
    Ids ids = getIdsOfArrays(plan);
    return analyses.try_emplace(ids, kernel, ids).first->second;
  };
  GpuCosts costs(kernel, analyze(shape), multiprocessors);
  SmallVector<std::pair<double, Plan>> ranked;
  for (const Plan &plan : listJoinings(kernel, shape))
    ranked.emplace_back(costs.estimate(plan), plan);
  llvm::sort(ranked, llvm::less_first());

  SmallVector<Plan> chosen;
  for (const auto &[cost, plan] : ranked) {
    bool isPlain = plan == shape;
    size_t room =
        kMaxJoinings - (isPlain || llvm::is_contained(chosen, shape) ? 0 : 1);
    if (chosen.size() >= room)
      continue;
    if (isPlain ||
        (std::isfinite(cost) &&
         llvm::all_of(
             chosen,
             [&](const Plan &other) { return getDistance(plan, other) > 1; }) &&
         findMisfit(kernel, plan, analyze(plan), sharedLimit).empty()))
      chosen.push_back(plan);
  }
  return chosen;
}

SmallVector<Plan> rankGpuPlans(KernelOp kernel, int32_t multiprocessors,
                               int64_t sharedLimit) {
  if (!kernel.getBlock())
    return {Plan()};
  SmallVector<Plan> shapes =
      listGpuShapes(kernel, multiprocessors, sharedLimit);
  shapes.emplace_back();
  SmallVector<Plan> chosen;
  for (auto [i, shape] : llvm::enumerate(shapes)) {
    OwningOpRef<KernelOp> copy = reshapeCopy(kernel, shape, sharedLimit);
    SmallVector<Plan> plans =
        rankJoinings(*copy, shape, multiprocessors, sharedLimit);
    // Each later shape keeps a place for its best plan.
    size_t room = kMaxPlans - chosen.size() - (shapes.size() - 1 - i);
    llvm::append_range(chosen, ArrayRef(plans).take_front(
                                   i + 1 < shapes.size()
                                       ? std::min<size_t>(room, i == 0 ? 3 : 1)
                                       : room));
  }
  return chosen;
}

namespace {
struct RankPlansPass : impl::RankPlansPassBase<RankPlansPass> {
  using RankPlansPassBase::RankPlansPassBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (failed(requireCoreForm(kernel)))
      return signalPassFailure();
    SmallVector<std::string> plans =
        llvm::map_to_vector(rankGpuPlans(kernel, multiprocessors, sharedLimit),
                            [](const Plan &plan) { return plan.str(); });
    kernel->setAttr(kPlanAttribute,
                    StringAttr::get(&getContext(), plans.front()));
    explain(kernel) << "worth timing: " << llvm::join(plans, ", ");
  }
};
} // namespace

} // namespace sarek
