// The search for the fastest plan under one set of assumptions. The tuner
// schedules the trials, and this gets their variants and records the winner.

#ifndef SAREK_LIB_ENGINE_TUNINGSESSION_H
#define SAREK_LIB_ENGINE_TUNINGSESSION_H

#include "Probation.h"
#include "Variants.h"

namespace sarek::engine {

/// The variant that launches ran before they were specialized, with its times.
struct Predecessor {
  const Variant *variant = nullptr;
  Probation probation;
};

class TuningSession {
public:
  /// `favourite` is the variant that has the first of the plans.
  TuningSession(Variants &variants, const Variant &favourite,
                SmallVector<Plan> plans, bool eager);

  /// Returns null until the plan's variant has been collected.
  const Variant *getVariant(size_t plan) const { return candidates[plan]; }
  /// Orders the variants of all other plans, unless that has been done.
  void orderChallengers(Urgency urgency);
  /// Takes those that have been delivered. A plan is dropped if it has failed
  /// to compile, or has another plan's code.
  void collect();

  /// Has the favourite's first launches compared with those before. If they are
  /// far slower, the predecessor takes its place. Trials start only afterwards.
  void startProbation(const Predecessor &before) { predecessor = before; }
  bool isOnProbation() const { return predecessor.variant != nullptr; }
  void addProbe(const Sample &sample);

  /// Passes the time of a trial to the tuner.
  void addTrial(size_t plan, const Sample &sample);
  /// Records the winner, once there is one.
  void finishIfSettled();
  /// Ends the search without a winner.
  void abandon();

  Tuner tuner;
  const double start = sarekProfileNow();
  /// An estimate of what the challengers take to compile, all together.
  double compileMilliseconds = 0;
  /// Whether the winner has been recorded, or is not wanted.
  bool isFinished = false;
  /// Whether a launch on probation is being timed.
  bool isProbing = false;

private:
  Variants &variants;
  const Variant &favourite;
  SmallVector<Plan> plans;
  SmallVector<const Variant *> candidates;
  /// This is empty until the challengers are ordered.
  SmallVector<OrderRef> orders;
  Predecessor predecessor;
  bool hasBeenProbed = false;
  double lastBlocks = 0;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_TUNINGSESSION_H
