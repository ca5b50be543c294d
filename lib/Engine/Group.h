// Launches that are alike: what they have had in common, how long they have
// run, and the variants that were made for them.

#ifndef SAREK_LIB_ENGINE_GROUP_H
#define SAREK_LIB_ENGINE_GROUP_H

#include "Tuner.h"
#include "Variants.h"

namespace sarek::engine {

/// The plans for one set of assumptions, and the contest between them.
class Contest {
public:
  /// `favourite` has the first of the plans.
  Contest(Variants &variants, const Variant &favourite, SmallVector<Plan> plans,
          bool eager);

  /// Null until the plan has been prepared.
  const Variant *getVariant(size_t plan) const { return entrants[plan]; }
  /// Compiles a plan, or else takes it out of the contest.
  void prepare(size_t plan);
  void prepareAll();

  /// Passes a time to the tuner.
  void finish(size_t plan, double millisecondsPerBlock, double blocks);
  /// Records the winner, once there is one.
  void conclude();

  Tuner tuner;
  /// Set if there is nothing left to record.
  bool concluded = false;

private:
  Variants &variants;
  SmallVector<Plan> plans;
  SmallVector<const Variant *> entrants;
  SmallVector<bool> prepared;
  double lastBlocks = 0;
};

struct Group {
  explicit Group(Assumptions first) : common(std::move(first)) {}

  /// Makes `common` true of a launch. Code that assumed more is given up.
  void admit(const Assumptions &observed, Assumptions::Roles roles);

  void addSample(double millisecondsPerBlock);
  /// Of a launch; zero until one has been timed.
  double getMilliseconds(double blocks) const {
    return samples == 0 ? 0 : blocks * shortest;
  }
  /// By how much the time that the launches have run exceeds what they have
  /// cost in compiles and slow trials. It errs on the low side.
  double getCredit() const { return getMilliseconds(blocksRun) - spent; }

  Assumptions common;
  /// Present once the group has variants of its own. A pending time holds it.
  std::shared_ptr<Contest> contest;
  /// Set if the compiler failed on `common`, or enough variants have been made.
  bool refused = false;

  uint64_t launches = 0;
  /// The launches since `common` last changed.
  uint64_t streak = 0;
  /// How often its variants have been given up.
  unsigned setbacks = 0;
  double blocksRun = 0, spent = 0;
  unsigned samples = 0;
  /// Milliseconds a block.
  double shortest = Tuner::kNever;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_GROUP_H
