// Spreads the blocks of a grid over the CPU's threads.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H
#define SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H

#include "backends/cpu/Futex.h"
#include "backends/cpu/Kernel.h"
#include "sarek-runtime/Backend.h"

namespace sarek::runtime::cpu {

class ThreadPool;

class Scheduler {
public:
  /// Starts no thread until a launch of several blocks.
  explicit Scheduler(int threads);

  /// Returns when every block has run, and throws if the launch is cancelled.
  /// Several threads may call it at once.
  void run(Kernel &kernel, const SarekDispatch &dispatch);

private:
  struct ProcessPool;

  ThreadPool &getPool();
  int countSharers(double work, int threads) const;

  int wantedThreads;
  std::atomic<ProcessPool *> latest = nullptr;
  /// When the last launch of several blocks ended.
  std::atomic<Clock::time_point> lastEnd;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H
