// Keeps the cancel handler, and limits how often a thread asks it.

#include "core/Cancel.h"
#include "core/Error.h"
#include "core/Worker.h"

#include <atomic>
#include <ctime>

static std::atomic<SarekCancelHandler> cancelHandler = nullptr;

void sarekSetCancelHandler(SarekCancelHandler handler) {
  cancelHandler = handler;
}

namespace sarek::runtime {

using std::chrono::nanoseconds;

nanoseconds readCoarseClock() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + nanoseconds(now.tv_nsec);
}

bool hasCancelHandler() { return cancelHandler != nullptr; }

bool askCancelHandler() {
  SarekCancelHandler handler = cancelHandler;
  return handler && handler();
}

bool isCancelled(nanoseconds now) {
  // Whoever waits for a worker asks in its place.
  if (const Worker *worker = Worker::getCurrent())
    return worker->isTaskCancelled();
  // It outlasts the launch, so that a long run of short ones stops too.
  static thread_local nanoseconds due{};
  if (now < due)
    return false;
  due = now + kCancelInterval;
  return askCancelHandler();
}

void failCancelled() {
  fail(SAREK_ERROR_CANCELLED,
       "a launch was cancelled, and its arrays may be partly written");
}

} // namespace sarek::runtime
