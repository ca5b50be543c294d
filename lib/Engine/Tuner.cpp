// The tuner's two schedules. Both compare the shortest times, since noise can
// only make a launch slower.

#include "Tuner.h"

#include <algorithm>

namespace sarek::engine {

/// A smaller gain is noise, and the model's choice stands.
static constexpr double kMinGain = 1.02;
/// A comparison ends early once one plan leads by this factor. A plan's first
/// launch finds the caches cold, so each is launched at least twice.
static constexpr double kClearLead = 1.25;
static constexpr unsigned kMinRounds = 2, kMaxRounds = 5;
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
  if (plans[best].started < plans[challenger].started)
    return {best, true};
  double cost = (plans[challenger].started == 0 ? budget.compile : 0) +
                kSlowdown * budget.launch;
  return budget.credit >= cost ? Step{challenger, true} : Step{best, false};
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
  do
    ++challenger;
  while (challenger < plans.size() && plans[challenger].dropped);
}

void Tuner::judgeChallenger() {
  unsigned rounds = plans[best].started;
  if (rounds < kMinRounds || rounds < plans[challenger].started)
    return;
  auto [faster, slower] = std::minmax({getTime(best), getTime(challenger)});
  if (rounds < kMaxRounds && slower < faster * kClearLead)
    return;
  if (beats(challenger, best))
    best = challenger;
  nextChallenger();
}

void Tuner::finish(size_t plan, double time) {
  --running;
  plans[plan].shortest = std::min(plans[plan].shortest, time);
  if (!eager) {
    if (challenger < plans.size())
      judgeChallenger();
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
