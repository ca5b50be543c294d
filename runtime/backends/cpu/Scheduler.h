// Spreads the blocks of a grid over the CPU's threads.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H
#define SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H

#include "sarek-abi/Cpu.h"
#include "sarek-runtime/Backend.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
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
  /// Returns how many threads a launch has, with its caller.
  int startThreads();

  int wantedThreads;
  /// The number of the arena's threads. It is zero until the arena is in use.
  std::atomic<int> arenaThreads = 0;
  std::mutex starting;
  /// Lets oneTBB start more threads than there are CPUs.
  std::optional<tbb::global_control> oversubscription;
  /// An arena of its own leaves the application's use of oneTBB as it is.
  tbb::task_arena arena;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_SCHEDULER_H
