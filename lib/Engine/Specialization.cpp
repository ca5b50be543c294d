// Decides when similar launches get specialized variants of their own.

#include "Dispatcher.h"

namespace sarek::engine {

/// A kernel is specialized at most this often on one device.
static constexpr unsigned kMaxSpecializations = 32;

/// Values have proved stable once this many launches in a row have had them.
static constexpr uint64_t kStableLaunches = 2;
/// So many specializations come early, before the launches have run long enough
/// to pay for a compile.
static constexpr unsigned kEarlySpecializations = 3;
/// Those come at once for launches as large as this, and for smaller ones when
/// they have together run for `kEarlyMilliseconds`.
static constexpr double kLargeThreads = 1 << 18, kLargeMilliseconds = 0.1;
static constexpr double kEarlyMilliseconds = 2;
/// A first launch finds everything cold, but that makes none take this long.
static constexpr double kLongFirstMilliseconds = 20;
/// A shorter launch is all overhead, which no variant changes.
static constexpr double kTinyMilliseconds = 0.003;
/// A new variant is expected to compile this many times slower than any so far.
static constexpr double kCompileMargin = 2;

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
  const LaunchHistory &shared = *layout->otherShapes;
  if (history.order || shared.order ||
      (shared.session ? !shared.session->isFinished : layout->order != nullptr))
    return false;
  return history.cannotSpecialize || specializations >= kMaxSpecializations ||
         (history.samples > 1 && isTiny(history, latest) &&
          !shouldSpecialize(history, latest, /*launches=*/false));
}

/// `launches` tells whether `observed` is about to be added to the history.
bool Dispatcher::shouldSpecialize(const LaunchHistory &history,
                                  const Assumptions &observed,
                                  bool launches) const {
  bool isShape = &history == shape.get();
  if (!isShape && !layout->hasSeveralShapes)
    return false;
  if (isForced)
    return !isShape || specializations < kMaxShapes;
  if (specializations >= kMaxSpecializations)
    return false;
  // A shape that was tuned at once is tuned at once again after a
  // deoptimization.
  bool eager = tuning == SAREK_TUNING_EAGER;
  if (eager && (!isShape || history.deoptimizations != 0 ||
                specializations < kEarlySpecializations))
    return true;
  // The background can start during the launch that shows values to be stable.
  if (history.stableLaunches + (launches && usesBackground) < kStableLaunches)
    return false;

  // Where shapes keep changing, the variant that they share comes first.
  bool isEarly = isShape ? shapeSpecializations < kEarlySpecializations &&
                               !layout->hasManyShapes
                         : history.deoptimizations < kEarlySpecializations;
  if (isShape && (isEarly || eager) && isLarge(history, observed))
    return true;
  if (isTiny(history, observed))
    return false;
  double elapsed = history.getElapsed();
  // A driver that compiles during a launch makes each variant cost a wait.
  if (isEarly && usesBackground && !variants.compilesAtLaunch)
    return elapsed >=
           (history.samples > 1 ? kEarlyMilliseconds : kLongFirstMilliseconds);
  return history.samples > 1 &&
         elapsed >= kCompileMargin * variants.getLongestCompile();
}

void Dispatcher::orderIfDue(Request &request, LaunchHistory &history,
                            const Assumptions &observed) {
  const Winner *winner = findWinner(history, observed);
  if (!winner && !shouldSpecialize(history, observed, request.launches()))
    return;
  // A launch that must wait for some code may as well wait for the winner.
  bool waits = !usesBackground ||
               (winner && !layout->baseline && !layout->otherShapes->session &&
                !findStandIn(request.intent));
  if (waits && request.intent == Intent::TryLaunch) {
    request.declined = true;
    return;
  }
  history.ordersWinner = winner != nullptr;
  if (winner) {
    history.common = winner->assumptions;
  } else {
    ++specializations;
    shapeSpecializations += &history == shape.get();
  }
  history.order = variants.order(history.common,
                                 winner ? winner->plan
                                        : variants.instance.module.forcedPlan,
                                 waits ? Urgency::Now : Urgency::Soon);
}

void Dispatcher::startSession(LaunchHistory &history, Order &order) {
  if (tuning == SAREK_TUNING_OFF)
    order.plans.truncate(1);
  bool eager = tuning == SAREK_TUNING_EAGER;
  history.restartTiming();
  history.session = std::make_shared<TuningSession>(variants, *order.variant,
                                                    order.plans, eager);
  TuningSession &session = *history.session;
  session.compileMilliseconds =
      order.milliseconds * static_cast<double>(order.plans.size() - 1);
  session.isFinished = history.ordersWinner;
  if (session.isFinished)
    return;
  if (const Predecessor &before = history.predecessor;
      tuning == SAREK_TUNING_AUTO && before.variant &&
      before.variant->assumptions.holdFor(history.common))
    session.startProbation(before);
  // A trial right after a compile finds the caches and the workers cold, so the
  // first tuning compiles all plans at once. Later shapes may never be launched
  // again, so their other plans wait for the second launch.
  if (eager && specializations == 1)
    session.orderChallengers(Urgency::Now);
  session.collect();
}

Error Dispatcher::specializeIfDue(Choice &choice, LaunchHistory &history,
                                  const Assumptions &observed) {
  if (!history.isSpecialized() && !history.cannotSpecialize)
    orderIfDue(choice.request, history, observed);
  if (history.order && choice.request.intent == Intent::Prepare)
    variants.await(*history.order);
  if (!history.order || !history.order->isDelivered)
    return nullptr;
  OrderRef order = std::move(history.order);
  if (!order->error) {
    startSession(history, *order);
    return nullptr;
  }
  if (isForced) {
    --specializations;
    return std::exchange(order->error, nullptr);
  }
  // If the kernel itself is wrong, compiling the baseline reports that.
  variants.remark(Twine("not specialized further: ") +
                  sarekErrorMessage(order->error));
  history.cannotSpecialize = true;
  return nullptr;
}

} // namespace sarek::engine
