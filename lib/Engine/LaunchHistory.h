// The history of similar launches: what they have had in common, how long they
// have run, and the tuning of the variants that were specialized for them.

#ifndef SAREK_LIB_ENGINE_LAUNCHHISTORY_H
#define SAREK_LIB_ENGINE_LAUNCHHISTORY_H

#include "Tuner.h"
#include "Variants.h"

namespace sarek::engine {

/// The search for the fastest plan under one set of assumptions. The tuner
/// schedules the trials, and this compiles their variants.
class TuningSession {
public:
  /// `favourite` is the variant that has the first of the plans.
  TuningSession(Variants &variants, const Variant &favourite,
                SmallVector<Plan> plans, bool eager);

  /// Returns null until the plan has been prepared.
  const Variant *getVariant(size_t plan) const { return candidates[plan]; }
  /// Compiles a plan. It is dropped if that fails, or gives another plan's
  /// code.
  void prepare(size_t plan);
  void prepareAll();

  /// Passes the time of a trial to the tuner.
  void addTrial(size_t plan, double millisecondsPerBlock, double blocks);
  /// Records the winner, once there is one.
  void finishIfSettled();

  Tuner tuner;
  /// Whether the winner has been recorded, or is not wanted.
  bool isFinished = false;

private:
  Variants &variants;
  SmallVector<Plan> plans;
  SmallVector<const Variant *> candidates;
  double lastBlocks = 0;
};

struct LaunchHistory {
  explicit LaunchHistory(Assumptions first) : common(std::move(first)) {}

  /// Weakens `common` until it holds for a launch. Variants that assumed more
  /// are then no longer used, which counts as a deoptimization.
  void generalizeFor(const Assumptions &observed, Assumptions::Roles roles);

  void addSample(double millisecondsPerBlock);
  /// Estimates the time of a launch, or returns zero if none has been timed.
  double getMilliseconds(double blocks) const {
    return samples == 0 ? 0 : blocks * shortest;
  }
  /// Returns how many milliseconds may still be spent on compiles and slow
  /// trials. In all they may take as long as the launches have run.
  double getCredit() const { return getMilliseconds(blocksRun) - spent; }

  Assumptions common;
  /// This is set once the launches have specialized variants. A trial that is
  /// still running shares its ownership.
  std::shared_ptr<TuningSession> session;
  /// Whether the compiler failed to specialize for `common`.
  bool cannotSpecialize = false;

  uint64_t launches = 0;
  /// The launches since `common` last changed.
  uint64_t stableLaunches = 0;
  unsigned deoptimizations = 0;
  double blocksRun = 0, spent = 0;
  unsigned samples = 0;
  /// The shortest time of a sample, in milliseconds for each block.
  double shortest = Tuner::kNoTime;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_LAUNCHHISTORY_H
