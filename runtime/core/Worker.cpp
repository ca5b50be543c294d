// Runs a stream's tasks on its own thread.

#include "core/Worker.h"
#include "core/Cancel.h"
#include "core/Error.h"

namespace sarek::runtime {

static thread_local const Worker *currentWorker = nullptr;

const Worker *Worker::getCurrent() { return currentWorker; }

Worker::~Worker() {
  std::unique_lock lock(mutex);
  isStopping = true;
  lock.unlock();
  arrived.notify_one();
  if (thread.joinable())
    thread.join();
}

uint64_t Worker::post(std::function<void()> task) {
  std::scoped_lock lock(mutex);
  try {
    if (!thread.joinable())
      thread = std::thread([this] { serve(); });
  } catch (const std::system_error &error) {
    fail(SAREK_ERROR_OUT_OF_MEMORY,
         "cannot start a thread for the stream: ", error.what());
  }
  tasks.push_back(std::move(task));
  arrived.notify_one();
  return ++posted;
}

void Worker::finish(uint64_t last) {
  // A print handler may come back into the runtime from inside a task.
  if (currentWorker == this)
    return;
  std::unique_lock lock(mutex);
  uint64_t wanted = std::min(last, posted);
  while (!progressed.wait_for(lock, kCancelInterval,
                              [&] { return done >= wanted; })) {
    lock.unlock();
    bool cancels =
        currentWorker ? currentWorker->isTaskCancelled() : askCancelHandler();
    lock.lock();
    if (cancels && cancelled < wanted)
      cancelled = wanted;
  }
}

void Worker::serve() {
  currentWorker = this;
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
