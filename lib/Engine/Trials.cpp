// Decides which launches are timed, and which plan a launch tries.

#include "Dispatcher.h"

namespace sarek::engine {

/// The other plans are compiled once the launches have run this long.
static constexpr double kTuningMilliseconds = 20;
/// But compiles that would slow the launches down for longer than this wait
/// until the launches have run for a multiple of that time.
static constexpr double kLongMilliseconds = 600, kPayback = 4;

/// Whether compiles in the background slow this device's launches down.
bool Dispatcher::sharesCores() const {
  return usesBackground && variants.info.is_cpu;
}

void Dispatcher::time(Choice &choice, double blocks,
                      std::function<void(const Sample &)> receiver) {
  choice.timing = timer.begin([this, blocks, receiver = std::move(receiver),
                               period = getQuietPeriod()](double milliseconds) {
    receiver({milliseconds, blocks,
              sharesCores() && (!period || period != getQuietPeriod())});
  });
}

void Dispatcher::probe(Choice &choice, const HistoryRef &history,
                       double blocks) {
  if (std::exchange(history->session->isProbing, true))
    return;
  time(choice, blocks,
       [history, session = history->session](const Sample &sample) {
         history->addSample(sample);
         session->addProbe(sample);
       });
}

void Dispatcher::runTuning(Choice &choice, const HistoryRef &history,
                           double blocks) {
  TuningSession &session = *history->session;
  choice.variant = session.getVariant(session.tuner.getBest());
  if (session.isFinished || !choice.request.launches())
    return;
  double burden =
      sharesCores() ? session.compileMilliseconds / countJobThreads() : 0;
  if (usesBackground && history->getElapsed() >= (burden > kLongMilliseconds
                                                      ? kPayback * burden
                                                      : kTuningMilliseconds))
    session.orderChallengers(Urgency::Later);
  if (session.isOnProbation())
    return probe(choice, history, blocks);

  auto peek = [&] {
    session.collect();
    // The estimate is far too low if some launches have much less work.
    double elapsed =
        std::max(history->getElapsed(), sarekProfileNow() - session.start);
    return session.tuner.peek(
        {elapsed - history->lost, history->getMilliseconds(blocks)});
  };
  Tuner::Step step = peek();
  if (!session.getVariant(step.plan) && !usesBackground) {
    if (choice.request.intent == Intent::TryLaunch) {
      choice.request.declined = true;
      return;
    }
    session.orderChallengers(Urgency::Now);
    step = peek();
  }
  if (!step.timed || !session.getVariant(step.plan) ||
      (sharesCores() && !getQuietPeriod()))
    return;

  choice.variant = session.getVariant(step.plan);
  ++trials;
  session.tuner.start(step.plan);
  time(choice, blocks,
       [history, owner = history->session,
        plan = step.plan](const Sample &sample) {
         if (sample.milliseconds != Tuner::kNoTime &&
             plan != owner->tuner.getBest())
           history->lost +=
               std::max(0.0, sample.milliseconds -
                                 history->getMilliseconds(sample.blocks));
         history->addSample(sample);
         owner->addTrial(plan, sample);
       });
}

/// Adds a launch to `history` and to its shape's. It times the launches whose
/// number is a power of two, to estimate how long all of them have run.
void Dispatcher::record(Choice &choice, const HistoryRef &history,
                        double blocks) {
  bool isShared = shape && shape != history;
  bool wantsSample = false;
  for (LaunchHistory *each :
       {history.get(), isShared ? shape.get() : nullptr}) {
    if (!each)
      continue;
    ++each->launches;
    ++each->stableLaunches;
    each->blocksRun += blocks;
    if (!each->session)
      each->predecessor.variant = choice.variant;
    // A shape that is launched only once is not worth the cost of timing.
    wantsSample |= llvm::isPowerOf2_64(each->launches) &&
                   (each == history.get() || each->launches > 1) &&
                   !(each->session && each->session->isFinished);
  }
  if (!wantsSample || choice.timing || isForced)
    return;
  time(choice, blocks,
       [history, other = isShared ? shape : nullptr](const Sample &sample) {
         history->addSample(sample);
         if (other)
           other->addSample(sample);
       });
}

} // namespace sarek::engine
