// One launch on several threads. Each has the same contiguous share of the grid
// as at the last launch, and steals from the others when it has run out.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_JOB_H
#define SAREK_RUNTIME_BACKENDS_CPU_JOB_H

#include "backends/cpu/ThreadPool.h"

namespace sarek::runtime::cpu {

class alignas(kCacheLinePair) Job {
public:
  /// It can have up to `threads` threads, which the pool has started.
  Job(const Kernel &kernel, const SarekDispatch &dispatch, ThreadPool &pool,
      int threads);
  Job(const Job &) = delete;
  ~Job() { team.isInUse.clear(std::memory_order_release); }

  /// Runs the launch on this thread and on `sharers - 1` workers, and calls in
  /// the rest if it turns out to be long. `work` is the nanoseconds that it is
  /// expected to take on one thread, or infinity. Returns those that it took.
  double run(int sharers, double work);

  /// Does the part of a worker that has taken its seat.
  void help(int worker);

private:
  /// What a thread knows of its own progress.
  struct Progress {
    int thread;
    /// The fewest pieces that are worth taking at once.
    uint32_t grain;
    /// When the launch counts as long. Only the caller has such a time.
    Clock::time_point deadline = Clock::time_point::max();
    Clock::duration busy{};
  };

  void offer(int worker);
  void callEveryoneIfLate(Progress &progress, Clock::time_point now);
  Run takeOwn(const Progress &progress);
  void runOwn(Progress &progress);
  bool stealFrom(Seat &victim, const Progress &thief) const;
  bool steal(Progress &thief);
  bool close(Seat &seat);
  void await(Seat &seat);
  void finish(Progress &progress);

  Pieces pieces;
  ThreadPool &pool;
  Team &team;
  Seat *seats = team.seats.data();
  int threads;
  /// The seats from this one on have had no offer.
  std::atomic<int> invited = 0;
  uint32_t firstGrain = 1;
  /// Looking at other threads' shares costs more than a short launch can gain,
  /// so only the caller does it until this is set.
  std::atomic<bool> isLong = false;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_JOB_H
