// Decides which of a kernel's plans each launch tries, and which one wins. It
// knows them only by number; 0 is the cost model's favourite.

#ifndef SAREK_LIB_ENGINE_TUNER_H
#define SAREK_LIB_ENGINE_TUNER_H

#include <cstddef>
#include <limits>
#include <vector>

namespace sarek::engine {

class Tuner {
public:
  static constexpr double kNoTime = std::numeric_limits<double>::infinity();
  static constexpr unsigned kEagerLaunches = 6;
  /// Code that is this many times slower than other code is given up.
  static constexpr double kFarSlower = 2;

  /// An eager tuner tries the plans in turn for six launches. Otherwise each
  /// plan in turn is the challenger, and alternates with the best plan so far.
  Tuner(size_t count, bool eager) : plans(count), eager(eager) {}

  /// The plan for one launch. A launch that is timed is a trial.
  struct Step {
    size_t plan;
    bool timed;
  };

  /// What is left to spend on slow trials, and what a launch costs, in
  /// milliseconds.
  struct TimeBudget {
    double credit, launch;
  };

  /// Returns what the next launch should do.
  Step peek(const TimeBudget &budget) const;
  /// Notes that a trial has been launched. `finish` must follow, at any later
  /// time.
  void start(size_t plan);
  /// `time` is per unit of work, or kNoTime if it could not be measured.
  /// `noise` is the most that chance adds to one such time. A challenger that
  /// loses more than that, and is far slower, gets no other trial.
  void finish(size_t plan, double time, double noise = kNoTime);
  /// Takes the place of `finish` for a trial that is to be made again.
  void discard(size_t plan);
  /// Excludes a plan that cannot be compiled or run, or has another's code.
  void drop(size_t plan);
  bool isDropped(size_t plan) const { return plans[plan].dropped; }

  size_t getBest() const { return best; }
  /// Returns the shortest time of the plan's trials.
  double getTime(size_t plan) const { return plans[plan].shortest; }
  bool isSettled() const;

private:
  struct Record {
    double shortest = kNoTime;
    /// The time of its trials in this comparison, apart from the first.
    double total = 0;
    unsigned started = 0;
    bool dropped = false;
  };

  bool beats(size_t plan, size_t other) const;
  void judgeChallenger(double noise);
  void nextChallenger();
  size_t countLive() const;

  std::vector<Record> plans;
  const bool eager;
  size_t best = 0;
  size_t challenger = 1;
  unsigned started = 0, running = 0;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_TUNER_H
