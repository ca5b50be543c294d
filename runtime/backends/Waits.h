// Waits for a driver, where to go on without would free memory that is in use.

#ifndef SAREK_RUNTIME_BACKENDS_WAITS_H
#define SAREK_RUNTIME_BACKENDS_WAITS_H

#include <chrono>
#include <cstdlib>
#include <functional>
#include <memory>
#include <thread>
#include <unistd.h>

namespace sarek::runtime {

/// Returns the status of `wait()`. Even a wait may fail for a lack of memory,
/// with the work still under way, so it is repeated for about a second.
template <typename Wait, typename LacksMemory>
auto waitPatiently(Wait wait, LacksMemory lacksMemory) {
  constexpr int kMostRepeats = 100;
  auto status = wait();
  for (int i = 0; i < kMostRepeats && lacksMemory(status); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    status = wait();
  }
  return status;
}

/// A driver for the CPU works in threads of this process, which would crash if
/// they outlived its static objects. So `finish` runs before those that exist
/// by now are destroyed, but not in a forked child, which has no such threads.
inline void finishBeforeExit(std::function<void()> finish) {
  struct Duty {
    std::function<void()> finish;
    pid_t process;
  };
  auto perform = [](int, void *data) {
    std::unique_ptr<Duty> duty(static_cast<Duty *>(data));
    if (getpid() == duty->process)
      duty->finish();
  };
  on_exit(perform, new Duty{std::move(finish), getpid()});
}

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_BACKENDS_WAITS_H
