// The tuner's two schedules. Both compare the shortest times, since noise can
// only make a launch slower. But the shortest launch may also be the one with
// the least work, so a challenger must not lose on the whole either.

#include "Tuner.h"

#include <algorithm>

namespace sarek::engine {

/// A smaller gain is noise, and the model's choice stands.
static constexpr double kMinGain = 1.02;
/// A comparison ends early once the challenger trails by this factor. A plan's
/// first launch finds the caches cold, so each is launched at least twice.
static constexpr double kClearLead = 1.25;
static constexpr unsigned kMinRounds = 2, kMaxRounds = 5;
/// A challenger that leads goes on for this many rounds. It wins unless it has
/// then taken longer in all, by more than the tolerance.
static constexpr unsigned kWinningRounds = 12;
static constexpr double kTolerance = 1.1;
/// Long launches get fewer rounds. A comparison ends once it has run this many
/// times as long as the noise.
static constexpr double kMaxNoises = 25;
/// A plan is tried only if the credit would pay for a launch this much slower.
static constexpr double kSlowdown = 4;

size_t Tuner::countLive() const {
  return std::ranges::count(plans, false, &Record::dropped);
}

bool Tuner::isSettled() const {
  if (running != 0)
    return false;
  return eager ? started >= kEagerLaunches || countLive() == 1
               : challenger >= plans.size();
}

Tuner::Step Tuner::peek(const TimeBudget &budget) const {
  if (eager) {
    if (started >= kEagerLaunches || countLive() == 1)
      return {best, false};
    auto next = std::ranges::min_element(plans, {}, [](const Record &record) {
      return std::pair(record.dropped, record.started);
    });
    return {static_cast<size_t>(next - plans.begin()), true};
  }
  if (running != 0 || challenger >= plans.size())
    return {best, false};
  unsigned rounds = plans[best].started;
  if (rounds != plans[challenger].started)
    return {rounds < plans[challenger].started ? best : challenger, true};
  if (budget.credit < kSlowdown * budget.launch)
    return {best, false};
  // The two swap places halfway, in case every other launch has more work.
  return {rounds < kWinningRounds / 2 ? challenger : best, true};
}

void Tuner::start(size_t plan) {
  ++plans[plan].started;
  ++started;
  ++running;
}

bool Tuner::beats(size_t plan, size_t other) const {
  return !plans[plan].dropped && getTime(plan) * kMinGain < getTime(other);
}

void Tuner::nextChallenger() {
  plans[best].started = 0;
  plans[best].total = 0;
  do
    ++challenger;
  while (challenger < plans.size() && plans[challenger].dropped);
}

void Tuner::judgeChallenger(double noise) {
  const Record &own = plans[challenger], &rival = plans[best];
  if (own.started != 0 && own.shortest != kNoTime &&
      own.shortest >= rival.shortest * kFarSlower &&
      own.shortest - rival.shortest > noise)
    return nextChallenger();

  unsigned rounds = rival.started;
  if (rounds < kMinRounds || rounds != own.started)
    return;
  bool leads = beats(challenger, best);
  bool isDecided = leads ? rounds >= kWinningRounds
                         : rounds >= kMaxRounds ||
                               own.shortest >= rival.shortest * kClearLead;
  if (!isDecided && own.total + rival.total < kMaxNoises * noise)
    return;
  if (leads && own.total <= rival.total * kTolerance)
    best = challenger;
  nextChallenger();
}

void Tuner::discard(size_t plan) {
  --plans[plan].started;
  --started;
  --running;
}

void Tuner::finish(size_t plan, double time, double noise) {
  --running;
  plans[plan].shortest = std::min(plans[plan].shortest, time);
  if (!eager) {
    if (plans[plan].started > 1 && time != kNoTime)
      plans[plan].total += time;
    if (challenger < plans.size())
      judgeChallenger(noise);
    return;
  }
  best = 0;
  for (size_t other = 1; other < plans.size(); ++other)
    if (beats(other, 0) && getTime(other) < getTime(best))
      best = other;
}

void Tuner::drop(size_t plan) {
  plans[plan].dropped = true;
  if (plan == best)
    best = 0;
  if (!eager && plan == challenger)
    nextChallenger();
}

} // namespace sarek::engine
