// Chooses the plans that are worth timing.

#include "GpuCosts.h"
#include "StreamStores.h"

namespace sarek {

static constexpr size_t kMaxPlans = 5;
static constexpr int32_t kMaxCopies = 32;
/// A CPU's results are taken to leave the cache anyway from this size on.
static constexpr int64_t kStreamingBytes = 16 << 20;

static std::array<int32_t *, 6> getFactors(Plan &plan) {
  return {&plan.blocks[0],  &plan.blocks[1],     &plan.threads[0],
          &plan.threads[1], &plan.neighbours[0], &plan.neighbours[1]};
}

static SmallVector<Plan> listGpuPlans(KernelOp kernel) {
  std::array<int32_t, 3> block = *getFixedBlock(kernel);
  std::optional<std::array<int32_t, 3>> grid = getSizes(kernel, kGridAttribute);
  int32_t inY = block[1] > 1 || (grid && (*grid)[1] > 1) ? 8 : 1;
  std::array<int32_t, 6> limits{8, inY, 8, inY, 4, std::min(inY, 4)};
  auto isSensible = [&](const Plan &plan) {
    int32_t threads = block[0] * block[1] * block[2] / (plan.threads[0] * plan.threads[1]);
    return plan.getCopies() <= kMaxCopies &&
           block[0] % (plan.threads[0] * plan.neighbours[0]) == 0 &&
           block[1] % (plan.threads[1] * plan.neighbours[1]) == 0 &&
           (plan.threads == Plan().threads || threads >= 64) &&
           (plan.threads[0] == 1 || block[0] / plan.threads[0] >= 32);
  };
  SmallVector<Plan> plans(1);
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

SmallVector<Plan> rankGpuPlans(KernelOp kernel, int32_t multiprocessors,
                               int64_t sharedLimit) {
  if (!kernel.getBlock())
    return {Plan()};
  GpuCosts costs(kernel, multiprocessors);
  SmallVector<std::pair<double, Plan>> ranked;
  for (const Plan &plan : listGpuPlans(kernel))
    ranked.emplace_back(costs.estimate(plan), plan);
  llvm::sort(ranked, llvm::less_first());

  // The model is rough, so the rivals differ in earnest, and one is plain.
  SmallVector<Plan> chosen;
  std::map<Ids, Dependence> dependences;
  for (const auto &[cost, plan] : ranked) {
    bool isPlain = plan == Plan();
    size_t room = kMaxPlans - (isPlain || llvm::is_contained(chosen, Plan()) ? 0 : 1);
    if (chosen.size() >= room)
      continue;
    Ids ofArrays = getIdsOfArrays(plan);
    if (isPlain ||
        (std::isfinite(cost) &&
         llvm::all_of(chosen, [&](const Plan &other) { return getDistance(plan, other) > 1; }) &&
         findMisfit(kernel, plan, dependences.try_emplace(ofArrays, kernel, ofArrays).first->second,
                    sharedLimit).empty()))
      chosen.push_back(plan);
  }
  return chosen;
}

SmallVector<Plan> rankCpuPlans(KernelOp kernel) {
  std::optional<std::array<int32_t, 3>> block = getFixedBlock(kernel);
  if (!block)
    return {Plan()};
  Sums sums;
  double streamed = 0;
  kernel.walk([&](StoreOp store) {
    if (fillsLines(store, sums))
      streamed += static_cast<double>(getElementBytes(store.getBuffer()));
  });
  SmallVector<Plan> plans(1);
  if (streamed != 0) {
    for (auto sizes : {*block, getSizes(kernel, kGridAttribute).value_or(std::array{1, 1, 1})})
      for (int32_t size : sizes)
        streamed *= size;
    plans.insert(streamed >= kStreamingBytes ? plans.begin() : plans.end(), {.stream = true});
  }
  bool stream = plans.front().stream;
  for (int32_t vectors : {2, 4})
    plans.push_back({.vectors = vectors, .stream = stream});
  if (containsOp(kernel, isLoop) && plans.size() < kMaxPlans)
    plans.push_back({.vectors = 8, .stream = stream});
  if (plans.size() < kMaxPlans)
    plans.push_back({.scalar = true});
  return plans;
}

} // namespace sarek
