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
  static constexpr double kNever = std::numeric_limits<double>::infinity();
  static constexpr unsigned kEagerLaunches = 6;

  /// An eager tuner goes round the plans for six launches. The other lets one
  /// plan after another race against the best so far.
  Tuner(size_t count, bool eager) : plans(count), eager(eager) {}

  struct Step {
    size_t plan;
    bool timed;
  };

  /// What is left to spend, and what things cost, in milliseconds.
  struct Budget {
    double credit, compile, launch;
  };

  /// What the next launch should do. Changes nothing.
  Step peek(const Budget &budget) const;
  /// A timed step has been launched; `finish` must follow, at any later time.
  void start(size_t plan);
  /// `time` is per unit of work, or kNever if it could not be measured.
  void finish(size_t plan, double time);
  /// The plan cannot be compiled or run, or its code is that of another.
  void drop(size_t plan);

  size_t getBest() const { return best; }
  /// The shortest that it has had.
  double getTime(size_t plan) const { return plans[plan].shortest; }
  bool isSettled() const;

private:
  struct Record {
    double shortest = kNever;
    unsigned started = 0;
    bool dropped = false;
  };

  bool beats(size_t plan, size_t other) const;
  void judgeRace();
  void nextRival();
  size_t countLive() const;

  std::vector<Record> plans;
  const bool eager;
  size_t best = 0;
  /// The plan that races against the best.
  size_t rival = 1;
  unsigned started = 0, running = 0;
};

} // namespace sarek::engine

#endif // SAREK_LIB_ENGINE_TUNER_H
