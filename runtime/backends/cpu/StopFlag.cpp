// Has the caller ask the cancel handler, even while it waits inside oneTBB.

#include "backends/cpu/StopFlag.h"
#include "core/Cancel.h"
#include "core/Error.h"

namespace sarek::runtime::cpu {

using std::chrono::nanoseconds;

/// The flag of the launch that this thread has started in an arena.
static thread_local StopFlag *ownFlag = nullptr;

StopFlag::StopFlag(tbb::task_arena *arena) : arena(arena) {
  if (arena)
    ownFlag = this;
}

StopFlag::~StopFlag() {
  if (arena)
    ownFlag = nullptr;
}

bool StopFlag::poll() {
  if (isSet())
    return true;
  nanoseconds now = readCoarseClock(), last = lastPoll;
  if (std::this_thread::get_id() == caller) {
    if (last != now)
      lastPoll = now;
    if (isCancelled(now))
      value = true;
  } else if (arena && now - last > kCancelInterval &&
             lastPoll.compare_exchange_strong(last, now) &&
             last != nanoseconds()) {
    ignoreFailure([&] { wakeCaller(); });
  }
  return isSet();
}

/// A caller without work sleeps in oneTBB, where a signal might find it with a
/// lock. It does wake for a task, but a task cannot be sent to one thread. So
/// there is one for each thread but this, and workers linger over theirs. The
/// tasks may outlast the launch.
void StopFlag::wakeCaller() {
  constexpr std::chrono::milliseconds kTimeToWake(5);
  for (int i = 1; i < arena->max_concurrency(); ++i)
    arena->enqueue([=] {
      if (ownFlag)
        ownFlag->poll();
      else
        std::this_thread::sleep_for(kTimeToWake);
    });
}

} // namespace sarek::runtime::cpu
