// A thread that runs tasks in order: a stream of a synchronous back end.

#ifndef SAREK_RUNTIME_CORE_WORKER_H
#define SAREK_RUNTIME_CORE_WORKER_H

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace sarek::runtime {

class Worker {
public:
  /// Finishes its tasks.
  ~Worker();

  /// The first starts the thread. A task must not throw. Returns its number.
  uint64_t post(std::function<void()> task);
  /// Waits for the tasks that have been posted so far, up to the one numbered
  /// `last`. If the wait is cancelled, so are they, and still waited for.
  void finish(uint64_t last = UINT64_MAX);

  /// The one whose thread this is, or null.
  static const Worker *getCurrent();
  /// For the task that is running.
  bool isTaskCancelled() const { return done < cancelled; }

private:
  void serve();

  std::mutex mutex;
  std::condition_variable arrived, progressed;
  std::deque<std::function<void()>> tasks;
  uint64_t posted = 0, done = 0;
  /// The tasks before this one are cancelled.
  std::atomic<uint64_t> cancelled = 0;
  bool isStopping = false;
  std::thread thread;
};

} // namespace sarek::runtime

#endif // SAREK_RUNTIME_CORE_WORKER_H
