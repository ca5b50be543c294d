// Decides when a group of launches gets variants of its own.

#include "Dispatcher.h"
#include "sarek-runtime/Profile.h"
#include "llvm/Support/FormatVariadic.h"

namespace sarek::engine {

/// No group gets variants once this many have.
static constexpr unsigned kMaxPromotions = 32;

/// Values have proved stable once this many launches in a row have had them.
static constexpr uint64_t kStableLaunches = 2;
/// This many groups of large launches are specialized without having to earn
/// it.
static constexpr unsigned kFreePromotions = 3;
static constexpr double kLargeThreads = 1 << 18, kLargeMilliseconds = 0.1;
/// A shorter launch is mostly overhead, which no variant changes.
static constexpr double kTinyMilliseconds = 0.015;

/// The result of an earlier contest, for a group that is new.
const Winner *Dispatcher::findWinner(const Group &group,
                                     const Assumptions &observed) {
  if (group.launches != 0 || group.setbacks != 0)
    return nullptr;
  for (const Winner &winner : variants.getWinners())
    if (winner.assumptions.holdFor(observed) &&
        (&group == shape.get()
             ? winner.assumptions.hasShapeOf(observed, roles)
             : !winner.assumptions.hasShapeOf(observed, roles)) &&
        winner.assumptions.getLayout(roles) == family->layout)
      return &winner;
  return nullptr;
}

/// Whether a launch has so much work that specializing it will probably pay.
static bool isLarge(const Group &group, const Assumptions &launch) {
  auto blocks = static_cast<double>(launch.countBlocks());
  auto [x, y, z] = *launch.block;
  return blocks * x * y * z >= kLargeThreads ||
         (group.samples > 1 &&
          group.getMilliseconds(blocks) >= kLargeMilliseconds);
}

static bool isTiny(const Group &group, const Assumptions &launch) {
  return group.getMilliseconds(static_cast<double>(launch.countBlocks())) <
         kTinyMilliseconds;
}

/// Whether launches like the latest will keep their variant.
bool Dispatcher::isSettled() const {
  if (!latest.grid || variants.isInterpreter)
    return true;
  const Group &group = shape ? *shape : *family->rest;
  if (group.contest)
    return group.contest->concluded;
  const std::shared_ptr<Contest> &shared = family->rest->contest;
  return (!shared || shared->concluded) &&
         (group.refused || promotions >= kMaxPromotions ||
          (group.samples > 1 && isTiny(group, latest) &&
           !deservesVariants(group, latest, Intent::Launch)));
}

bool Dispatcher::deservesVariants(const Group &group,
                                  const Assumptions &observed,
                                  Intent intent) const {
  bool isShape = &group == shape.get();
  if (!isShape && !family->hasSeveralShapes)
    return false;
  if (isForced)
    return !isShape || promotions < kMaxShapes;
  if (promotions >= kMaxPromotions)
    return false;
  if (isShape && intent == Intent::Repeat)
    return true;
  // A shape keeps the right to be tuned at once through its setbacks.
  if (tuning == SAREK_TUNING_EAGER &&
      (!isShape || group.setbacks != 0 || promotions < kFreePromotions))
    return true;
  if (group.streak < kStableLaunches)
    return false;
  if (isShape && isLarge(group, observed) &&
      (promotions < kFreePromotions || tuning == SAREK_TUNING_EAGER))
    return true;
  return !isTiny(group, observed) &&
         group.getCredit() >= kCompileMargin * variants.getMostMilliseconds();
}

Error Dispatcher::promote(Group &group, const Winner *winner) {
  const Assumptions &wanted = winner ? winner->assumptions : group.common;
  SmallVector<Plan> plans;
  if (winner)
    plans.push_back(winner->plan);
  else if (Error error = variants.getPlans(wanted, plans))
    return error;
  if (tuning == SAREK_TUNING_OFF)
    plans.truncate(1);
  const Variant *favourite = nullptr;
  if (Error error = variants.get(wanted, plans.front(), favourite))
    return error;
  bool eager = tuning == SAREK_TUNING_EAGER;
  group.common = favourite->assumptions;
  group.contest =
      std::make_shared<Contest>(variants, *favourite, std::move(plans), eager);
  group.contest->concluded = winner != nullptr;
  // A trial right after a compile finds the caches and the workers cold. Later
  // groups may never be launched again, so theirs wait for the second launch.
  if (!winner && promotions++ == 0 && eager)
    group.contest->prepareAll();
  group.contest->conclude();
  return nullptr;
}

/// Gives a group that has no variants its own, if it is time.
Error Dispatcher::consider(Choice &choice, Group &group,
                           const Assumptions &observed) {
  if (group.contest || group.refused)
    return nullptr;
  const Winner *winner = findWinner(group, observed);
  if (!winner && !deservesVariants(group, observed, choice.request.intent))
    return nullptr;
  if (choice.request.intent == Intent::TryLaunch) {
    choice.request.declined = true;
    return nullptr;
  }
  double start = sarekProfileNow();
  Error error = promote(group, winner);
  group.spent += sarekProfileNow() - start;
  if (!error || isForced)
    return error;
  // The base reports what is wrong with the kernel itself.
  variants.instance.module.remark(
      llvm::formatv("{0} on {1}: not specialized further: {2}",
                    variants.instance.signature.name, variants.info.id,
                    sarekErrorMessage(error)));
  sarekErrorFree(error);
  group.refused = true;
  return nullptr;
}

} // namespace sarek::engine
