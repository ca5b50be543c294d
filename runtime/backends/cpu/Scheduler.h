// Spreads the blocks of a grid over the CPU's threads.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H
#define SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H

#include "sarek-abi/Cpu.h"
#include "sarek-runtime/Backend.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace sarek::runtime::cpu {

struct Kernel {
  abi::CpuKernel function = nullptr;
  size_t scratchBytes = 0;
  /// Keeps the function mapped, if it came from an object file.
  std::shared_ptr<void> code;
};

class Scheduler {
public:
  /// Starts no thread until a launch needs one.
  explicit Scheduler(int threads);

  /// The CPUs that this process may use, or as many as its quota pays for.
  static int getDefaultThreads();

  /// Returns when every block has run, and throws if the launch is cancelled.
  /// Several threads may call it at once.
  void run(const Kernel &kernel, const SarekDispatch &dispatch);

private:
  /// An arena serves one launch at a time. In a shared one, a caller could wait
  /// for a place, or run another launch's block, and neither can be cancelled.
  struct Arena {
    tbb::task_arena arena;
    std::mutex inUse;
    std::unique_ptr<Arena> next;
  };

  /// Returns how many threads a launch has, with its caller.
  int startThreads();
  /// Returns an arena that is the caller's for as long as it keeps `taken`.
  tbb::task_arena &takeArena(std::unique_lock<std::mutex> &taken);

  int wantedThreads;
  /// The number of each arena's threads. It is zero until one is in use.
  std::atomic<int> arenaThreads = 0;
  std::mutex starting;
  /// Lets oneTBB start more threads than there are CPUs.
  std::optional<tbb::global_control> oversubscription;
  /// Arenas of its own leave the application's use of oneTBB as it is. They all
  /// draw on the same workers.
  Arena first;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H
