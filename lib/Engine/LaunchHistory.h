// The history of similar launches: what they have had in common, how long they
// have run, and the tuning of the variants that were specialized for them.

#ifndef SAREK_LIB_ENGINE_LAUNCHHISTORY_H
#define SAREK_LIB_ENGINE_LAUNCHHISTORY_H

#include "TuningSession.h"

namespace sarek::engine {

struct LaunchHistory {
  explicit LaunchHistory(Assumptions first) : common(std::move(first)) {}

  /// Weakens `common` until it holds for a launch. Variants that assumed more
  /// are then no longer used, which counts as a deoptimization.
  void generalizeFor(const Assumptions &observed, Assumptions::Roles roles);
  /// Whether the launches have specialized variants, or soon will.
  bool isSpecialized() const { return session || order; }

  void addSample(const Sample &sample);
  /// Notes that launches run other code from now on, which may be much faster.
  void restartTiming();
  /// Estimates the time of a launch, or returns zero if none has been timed.
  double getMilliseconds(double blocks) const {
    return samples == 0 ? 0 : blocks * shortest;
  }
  /// Estimates how long the launches have run since the last deoptimization.
  double getElapsed() const { return earlier + getMilliseconds(blocksRun); }

  Assumptions common;
  /// The first specialized variant, while it is being made.
  OrderRef order;
  /// Whether that has the plan that an earlier tuning chose.
  bool ordersWinner = false;
  /// This is set once the launches have specialized variants. A trial that is
  /// still running shares its ownership.
  std::shared_ptr<TuningSession> session;
  /// Whether the compiler failed to specialize for `common`.
  bool cannotSpecialize = false;
  /// What the launches run while they have no session.
  Predecessor predecessor;

  uint64_t launches = 0;
  /// The launches since `common` last changed.
  uint64_t stableLaunches = 0;
  unsigned deoptimizations = 0;
  /// The blocks since `restartTiming`, and the milliseconds before.
  double blocksRun = 0, earlier = 0;
  /// The milliseconds that slow trials have cost.
  double lost = 0;
  unsigned samples = 0;
  /// The shortest time of a sample, in milliseconds for each block.
  double shortest = Tuner::kNoTime;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_LAUNCHHISTORY_H
