// Decides when similar launches get specialized variants of their own.

#include "Dispatcher.h"
#include "sarek-runtime/Profile.h"

namespace sarek::engine {

/// A kernel is specialized at most this often on one device.
static constexpr unsigned kMaxSpecializations = 32;

/// Values have proved stable once this many launches in a row have had them.
static constexpr uint64_t kStableLaunches = 2;
/// Large launches are specialized this often before their running time has paid
/// for the compile.
static constexpr unsigned kFreeSpecializations = 3;
static constexpr double kLargeThreads = 1 << 18, kLargeMilliseconds = 0.1;
/// A shorter launch is mostly overhead, which no variant changes.
static constexpr double kTinyMilliseconds = 0.015;

/// Finds the result of an earlier tuning that suits a new history.
const Winner *Dispatcher::findWinner(const LaunchHistory &history,
                                     const Assumptions &observed) {
  if (history.launches != 0 || history.deoptimizations != 0)
    return nullptr;
  for (const Winner &winner : variants.getWinners())
    if (winner.assumptions.holdFor(observed) &&
        (&history == shape.get()
             ? winner.assumptions.hasShapeOf(observed, roles)
             : !winner.assumptions.hasShapeOf(observed, roles)) &&
        winner.assumptions.getLayout(roles) == layout->assumed)
      return &winner;
  return nullptr;
}

/// Whether a launch has so much work that specializing it will probably pay.
static bool isLarge(const LaunchHistory &history, const Assumptions &launch) {
  auto blocks = static_cast<double>(launch.countBlocks());
  auto [x, y, z] = *launch.block;
  return blocks * x * y * z >= kLargeThreads ||
         (history.samples > 1 &&
          history.getMilliseconds(blocks) >= kLargeMilliseconds);
}

static bool isTiny(const LaunchHistory &history, const Assumptions &launch) {
  return history.getMilliseconds(static_cast<double>(launch.countBlocks())) <
         kTinyMilliseconds;
}

/// Whether launches like the latest will keep their variant.
bool Dispatcher::isSettled() const {
  if (!latest.grid || variants.isInterpreter)
    return true;
  const LaunchHistory &history = shape ? *shape : *layout->otherShapes;
  if (history.session)
    return history.session->isFinished;
  const std::shared_ptr<TuningSession> &shared = layout->otherShapes->session;
  return (!shared || shared->isFinished) &&
         (history.cannotSpecialize || specializations >= kMaxSpecializations ||
          (history.samples > 1 && isTiny(history, latest) &&
           !shouldSpecialize(history, latest)));
}

bool Dispatcher::shouldSpecialize(const LaunchHistory &history,
                                  const Assumptions &observed) const {
  bool isShape = &history == shape.get();
  if (!isShape && !layout->hasSeveralShapes)
    return false;
  if (isForced)
    return !isShape || specializations < kMaxShapes;
  if (specializations >= kMaxSpecializations)
    return false;
  // A shape that was tuned at once is tuned at once again after a
  // deoptimization.
  if (tuning == SAREK_TUNING_EAGER &&
      (!isShape || history.deoptimizations != 0 ||
       specializations < kFreeSpecializations))
    return true;
  if (history.stableLaunches < kStableLaunches)
    return false;
  if (isShape && isLarge(history, observed) &&
      (specializations < kFreeSpecializations || tuning == SAREK_TUNING_EAGER))
    return true;
  return !isTiny(history, observed) &&
         history.getCredit() >= kCompileMargin * variants.getLongestCompile();
}

Error Dispatcher::specialize(LaunchHistory &history, const Winner *winner) {
  const Assumptions &wanted = winner ? winner->assumptions : history.common;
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
  history.common = favourite->assumptions;
  history.session = std::make_shared<TuningSession>(variants, *favourite,
                                                    std::move(plans), eager);
  history.session->isFinished = winner != nullptr;
  // A trial right after a compile finds the caches and the workers cold, so the
  // first tuning compiles all plans at once. Later shapes may never be launched
  // again, so their other plans wait for the second launch.
  if (!winner && specializations++ == 0 && eager)
    history.session->prepareAll();
  history.session->finishIfSettled();
  return nullptr;
}

Error Dispatcher::specializeIfDue(Choice &choice, LaunchHistory &history,
                                  const Assumptions &observed) {
  if (history.session || history.cannotSpecialize)
    return nullptr;
  const Winner *winner = findWinner(history, observed);
  if (!winner && !shouldSpecialize(history, observed))
    return nullptr;
  if (choice.request.intent == Intent::TryLaunch) {
    choice.request.declined = true;
    return nullptr;
  }
  double start = sarekProfileNow();
  Error error = specialize(history, winner);
  history.spent += sarekProfileNow() - start;
  if (!error || isForced)
    return error;
  // If the kernel itself is wrong, compiling the baseline reports that.
  variants.remark(Twine("not specialized further: ") +
                  sarekErrorMessage(error));
  sarekErrorFree(error);
  history.cannotSpecialize = true;
  return nullptr;
}

} // namespace sarek::engine
