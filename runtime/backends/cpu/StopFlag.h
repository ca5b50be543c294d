// Carries the cancel handler's answer to all the threads of a launch.

#ifndef SAREK_RUNTIME_BACKENDS_CPU_STOPFLAG_H
#define SAREK_RUNTIME_BACKENDS_CPU_STOPFLAG_H

#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace sarek::runtime::cpu {

/// The thread that makes it is the launch's caller, which alone may ask the
/// handler.
class StopFlag {
public:
  /// `arena` has the launch's threads and no other caller. It may be null.
  explicit StopFlag(tbb::task_arena *arena);
  StopFlag(const StopFlag &) = delete;
  ~StopFlag();

  bool isSet() const { return value.load(std::memory_order_relaxed); }

  /// Sees to it that the handler is asked when that is due, and returns the
  /// flag. Each thread of the launch calls it regularly while it has work.
  bool poll();

private:
  void wakeCaller();

  tbb::task_arena *arena;
  std::thread::id caller = std::this_thread::get_id();
  /// When the caller last polled or was woken. It is zero until some thread
  /// polls, so that a short launch reads no clock.
  std::atomic<std::chrono::nanoseconds> lastPoll{};
  std::atomic<bool> value = false;
};

} // namespace sarek::runtime::cpu

#endif // SAREK_RUNTIME_BACKENDS_CPU_STOPFLAG_H
