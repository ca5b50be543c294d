// The tuner's two schedules. Both compare shortest times, as all that disturbs
// a launch makes it slower.

#include "Tuner.h"

#include <algorithm>

namespace sarek::engine {

/// A smaller gain is noise, and the model's choice stands.
static constexpr double kLeastGain = 1.02;
/// A race ends early once one side leads by this much. A plan's first launch
/// finds the caches cold, so that takes two launches each.
static constexpr double kClearLead = 1.25;
static constexpr unsigned kLeastRounds = 2, kMostRounds = 5;
/// A plan is tried only if the credit covers its being this much slower.
static constexpr double kSlowdown = 4;

size_t Tuner::countLive() const {
  return std::ranges::count(plans, false, &Record::dropped);
}

bool Tuner::isSettled() const {
  if (running != 0)
    return false;
  return eager ? started >= kEagerLaunches || countLive() == 1
               : rival >= plans.size();
}

Tuner::Step Tuner::peek(const Budget &budget) const {
  if (eager) {
    if (started >= kEagerLaunches || countLive() == 1)
      return {best, false};
    auto next = std::ranges::min_element(plans, {}, [](const Record &record) {
      return std::pair(record.dropped, record.started);
    });
    return {static_cast<size_t>(next - plans.begin()), true};
  }
  if (running != 0 || rival >= plans.size())
    return {best, false};
  if (plans[best].started < plans[rival].started)
    return {best, true};
  double cost = (plans[rival].started == 0 ? budget.compile : 0) +
                kSlowdown * budget.launch;
  return budget.credit >= cost ? Step{rival, true} : Step{best, false};
}

void Tuner::start(size_t plan) {
  ++plans[plan].started;
  ++started;
  ++running;
}

bool Tuner::beats(size_t plan, size_t other) const {
  return !plans[plan].dropped && getTime(plan) * kLeastGain < getTime(other);
}

void Tuner::nextRival() {
  plans[best].started = 0;
  do
    ++rival;
  while (rival < plans.size() && plans[rival].dropped);
}

void Tuner::judgeRace() {
  unsigned rounds = plans[best].started;
  if (rounds < kLeastRounds || rounds < plans[rival].started)
    return;
  auto [faster, slower] = std::minmax({getTime(best), getTime(rival)});
  if (rounds < kMostRounds && slower < faster * kClearLead)
    return;
  if (beats(rival, best))
    best = rival;
  nextRival();
}

void Tuner::finish(size_t plan, double time) {
  --running;
  plans[plan].shortest = std::min(plans[plan].shortest, time);
  if (!eager) {
    if (rival < plans.size())
      judgeRace();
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
  if (!eager && plan == rival)
    nextRival();
}

} // namespace sarek::engine
