// The CPU's worker threads, and the seats by which launches offer them work.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_THREADPOOL_H
#define SAREK_RUNTIME_BACKENDS_CPU_THREADPOOL_H

#include "backends/cpu/Futex.h"
#include "backends/cpu/Pieces.h"

#include <mutex>
#include <vector>

namespace sarek::runtime::cpu {

class Job;

/// How long a thread spins before it sleeps. That bridges what a program does
/// between the launches of a loop, and is several times what a wake-up takes.
constexpr std::chrono::microseconds kSpinTime(300);

/// All that a launch's caller and one worker tell each other. It is a single
/// cache line, on which that worker spins.
struct alignas(kCacheLinePair) Seat {
  /// The caller makes and withdraws offers, and the worker takes and leaves the
  /// seat. `Awaited` is `Taken` with the caller asleep until it is left.
  enum class State : int32_t { Closed, Offered, Taken, Awaited };

  std::atomic<State> state = State::Closed;
  /// It lasts while the seat is offered or taken.
  std::atomic<Job *> job = nullptr;
  /// The pieces that no thread has begun. Between launches it is empty.
  std::atomic<Run> share;
  /// How long the worker has run pieces since the last offer.
  Clock::duration busy{};
};

/// A seat for each thread, of which the first is the caller's. A team serves
/// one launch at a time, so no caller runs or waits for another launch's block.
struct Team {
  explicit Team(int threads) : seats(threads) {}

  std::vector<Seat> seats;
  std::atomic<Team *> next = nullptr;
  alignas(kCacheLinePair) std::atomic_flag isInUse;
};

/// It must last as long as the process, like its threads. Workers are numbered
/// from 1, as their seats are.
class ThreadPool {
public:
  explicit ThreadPool(int threads) : sleepers(threads), first(threads) {}

  /// Starts as many workers as the process's limits allow, unless some run.
  /// Returns how many threads a launch can have, with its caller.
  int start();

  /// The team is the caller's until it clears `isInUse`.
  Team &takeTeam();

  /// Sees to it that the workers below `threads` find the offers made so far.
  void wake(int threads);

private:
  struct alignas(kCacheLinePair) Sleeper {
    static constexpr int32_t kAsleep = -1;
    /// Whoever wakes the worker puts the argument of `wake` here.
    std::atomic<int32_t> word = 0;
  };

  bool startWorker(int worker);
  [[noreturn]] void serve(int worker);
  Seat *findOffer(int worker);
  Seat *spinForOffer(int worker);
  void sleep(int worker);

  std::mutex starting;
  std::atomic<int> threads = 1;
  std::vector<Sleeper> sleepers;
  /// The list has a team for each launch that has run at the same time.
  Team first;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_THREADPOOL_H
