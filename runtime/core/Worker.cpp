// Runs a stream's tasks on its own thread.

#include "core/Worker.h"

namespace sarek::runtime {

Worker::~Worker() {
  std::unique_lock lock(mutex);
  isStopping = true;
  lock.unlock();
  arrived.notify_one();
  if (thread.joinable())
    thread.join();
}

void Worker::post(std::function<void()> task) {
  std::scoped_lock lock(mutex);
  if (!thread.joinable())
    thread = std::thread([this] { serve(); });
  tasks.push_back(std::move(task));
  ++posted;
  arrived.notify_one();
}

void Worker::finish() {
  std::unique_lock lock(mutex);
  // A print handler may come back into the runtime from inside a task.
  if (thread.get_id() != std::this_thread::get_id())
    progressed.wait(lock, [&, wanted = posted] { return done >= wanted; });
}

void Worker::serve() {
  std::unique_lock lock(mutex);
  while (true) {
    arrived.wait(lock, [&] { return isStopping || !tasks.empty(); });
    if (tasks.empty())
      return;
    std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++done;
    progressed.notify_all();
  }
}

} // namespace sarek::runtime
