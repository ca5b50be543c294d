// Stops the main thread's launches on the CPU at Ctrl-C.

#include "Support.h"

#include <atomic>
#include <csignal>
#include <optional>
#include <pthread.h>
#include <thread>
#include <unistd.h>

namespace sarek::python {

/// Those of `_signal`, which unlike `signal` run no bytecode.
static nb::handle getHandler, defaultHandler;

/// Set while a launch wants the GIL, or a thread forks. A fork may keep the
/// GIL, and waits for locks that the launch holds.
static std::atomic<bool> isBusy = false;

/// A handler of the program's own may use what the launch has locked, and may
/// not want it to stop, so it waits for the launch's end.
static bool willRaiseKeyboardInterrupt() {
  nb::gil_scoped_acquire acquired;
  nb::error_scope kept;
  if (!getHandler(SIGINT).is(defaultHandler) || !PyOS_InterruptOccurred())
    return false;
  // Asking has cleared the signal.
  PyErr_SetInterrupt();
  return true;
}

static bool isInterrupted() noexcept {
  if (gettid() != getpid() || !Py_IsInitialized() || isBusy.exchange(true))
    return false;
  bool result = willRaiseKeyboardInterrupt();
  isBusy = false;
  return result;
}

static void beforeFork() {
  while (isBusy.exchange(true)) {
    std::optional<Unlocked> unlocked;
    if (PyGILState_Check())
      unlocked.emplace(Unlocked::Purpose::Wait);
    std::this_thread::yield();
  }
}

static void afterFork() { isBusy = false; }

void watchInterrupts() {
  nb::module_ signals = nb::module_::import_("_signal");
  getHandler = nb::object(signals.attr("getsignal")).release();
  defaultHandler = nb::object(signals.attr("default_int_handler")).release();
  // It runs before the runtime's, which the engine has registered by now.
  pthread_atfork(beforeFork, afterFork, afterFork);
  sarekSetCancelHandler(isInterrupted);
}

} // namespace sarek::python
